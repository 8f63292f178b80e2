/* Replaces each known secret in a message. */
#include "source/redactor.h"

#define SHORT_SECRET 4

struct Redactor {
    GMutex lock;
    GPtrArray *secrets;
};

Redactor *redactor_new(void) {
    Redactor *redactor = g_new(Redactor, 1);
    g_mutex_init(&redactor->lock);
    redactor->secrets = g_ptr_array_new_with_free_func(g_free);
    return redactor;
}

void redactor_free(Redactor *redactor) {
    g_ptr_array_unref(redactor->secrets);
    g_mutex_clear(&redactor->lock);
    g_free(redactor);
}

void redactor_add(Redactor *redactor, const char *secret) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&redactor->lock);
    if (secret && *secret && !g_ptr_array_find_with_equal_func(redactor->secrets, secret, g_str_equal, NULL))
        g_ptr_array_add(redactor->secrets, g_strdup(secret));
}

/* A very short secret is hidden only where it stands alone: else it would riddle every word. */
static void mark_secret(const char *message, const char *secret, bool *is_secret) {
    size_t length = strlen(secret);
    for (const char *found = message; (found = strstr(found, secret)); found++) {
        bool is_in_word = (found > message && g_ascii_isalnum(found[-1])) || g_ascii_isalnum(found[length]);
        if (length >= SHORT_SECRET || !is_in_word)
            memset(is_secret + (found - message), true, length);
    }
}

/* All are found before any is replaced, since one secret may be a part of another. */
char *redactor_clean(Redactor *redactor, const char *message, const SqlText *sql) {
    g_autofree bool *is_secret = g_new0(bool, strlen(message) + 1);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&redactor->lock);
    for (guint i = 0; i < redactor->secrets->len; i++) {
        /* Hiding the caller's own words would tell it that one of them is the password. */
        const char *secret = redactor->secrets->pdata[i];
        if (!sql || !g_strstr_len(sql->text, (gssize)sql->length, secret))
            mark_secret(message, secret, is_secret);
    }
    g_autoptr(GString) clean = g_string_new(NULL);
    for (size_t i = 0; message[i]; i++) {
        if (!is_secret[i])
            g_string_append_c(clean, message[i]);
        else if (!is_secret[i + 1])
            g_string_append(clean, "***");
    }
    return g_utf8_make_valid(g_strchomp(clean->str), -1);
}
