/* What is left of a message once a source's secrets are hidden. */
#include "source/redactor.h"

static void test_secrets(void) {
    static const struct {
        const char *secrets[2], *message, *clean;
    } cases[] = {
        {{"hunter2"}, "hunter2 is wrong: xhunter2x", "*** is wrong: x***x"},
        {{"ab"}, "table ab", "table ***"},
        {{"spring", "spring-K7q9"}, "spring-K7q9 is not spring", "*** is not ***"},
        {{"spring-K7q9", "spring"}, "spring-K7q9 is not spring", "*** is not ***"},
        {{"7", "K-7-q9"}, "bad token K-7-q9", "bad token ***"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Redactor *redactor = redactor_new();
        redactor_add(redactor, cases[i].secrets[0]);
        redactor_add(redactor, cases[i].secrets[1]);
        g_autofree char *clean = redactor_clean(redactor, cases[i].message, NULL);
        g_assert_cmpstr(clean, ==, cases[i].clean);
        redactor_free(redactor);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/redactor/secrets", test_secrets);
    return g_test_run();
}
