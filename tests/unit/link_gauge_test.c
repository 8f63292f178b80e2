/* How a link is judged from given waits and bytes. */
#include "net/link_gauge.h"

#include <glib.h>

typedef struct {
    unsigned times;
    double wait_seconds;
    size_t bytes; /* that come after each wait */
} Arrivals;

static const struct {
    const char *name;
    Arrivals arrivals[2];
    bool is_narrow, is_in_doubt;
} cases[] = {
    {"too few bytes", {{10, 0.01, 1460}}, false, true},
    {"no waits", {{1, 0, 32 * KIBIBYTE}}, false, false},
    {"a narrow link, while TCP starts", {{50, 0.001, 1460}}, true, true},
    {"100 megabits", {{400, 1460 / 12.5e6, 1460}}, true, false},
    {"a gigabit", {{8, 64 * KIBIBYTE / 125e6, 64 * KIBIBYTE}}, true, false},
    {"ten gigabits", {{8, 64 * KIBIBYTE / 1250e6, 64 * KIBIBYTE}}, false, false},
    {"a slow server", {{8, 1, MEBIBYTE}}, false, false},
    {"a link that has become narrow", {{100, 0, MEBIBYTE}, {256, 0.01, 64 * KIBIBYTE}}, true, false},
    {"a link that has become wide", {{1600, 0.01, 64 * KIBIBYTE}, {4, 0, MEBIBYTE}}, false, false},
};

static void test_cases(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i].name);
        LinkGauge gauge = {0};
        for (size_t part = 0; part < G_N_ELEMENTS(cases[i].arrivals); part++) {
            Arrivals arrivals = cases[i].arrivals[part];
            for (unsigned n = 0; n < arrivals.times; n++) {
                link_gauge_add_wait(&gauge, arrivals.wait_seconds);
                link_gauge_add_bytes(&gauge, arrivals.bytes);
            }
        }
        g_assert_cmpint(link_gauge_is_narrow(&gauge), ==, cases[i].is_narrow);
        g_assert_cmpint(link_gauge_is_in_doubt(&gauge), ==, cases[i].is_in_doubt);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/link_gauge/cases", test_cases);
    return g_test_run();
}
