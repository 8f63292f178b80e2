/* Engines get a digest of the secret, and never the secret as the user wrote it. */
#include "source/privacy/mask_key.h"

#include "os/file.h"
#include "os/process.h"

#include <string.h>

#define VARIABLE "ROWTAP_MASK_KEY"
#define SHORTEST_SECRET 16

char *mask_key_path(void) {
    return g_build_filename(g_get_user_data_dir(), "rowtap", "mask-key", NULL);
}

static char *read_secret(const char *path) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    g_strchug(text);
    text[strcspn(text, "\n")] = '\0';
    return strlen(g_strchomp(text)) >= SHORTEST_SECRET ? g_steal_pointer(&text) : NULL;
}

/* Several servers may start at once. Each appends its line, and all take the first. */
static void offer_secret(const char *path, const char *secret) {
    OsFileStatus status;
    int descriptor = os_file_status(path, &status) && status.size ? -1 : os_file_open_log(path);
    if (descriptor < 0)
        return;
    g_autofree char *line = g_strconcat(secret, "\n", NULL);
    if (os_file_write(descriptor, line, strlen(line)))
        os_file_sync(descriptor);
    g_close(descriptor, NULL);
}

static char *make_secret(const char *path) {
    guchar random[32];
    os_random_bytes(random, sizeof random);
    g_autofree char *secret = g_base64_encode(random, sizeof random), *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    offer_secret(path, secret);
    char *kept = read_secret(path);
    if (!kept)
        g_printerr("rowtap: %s cannot be kept, so pseudonyms last only for this run. Set " VARIABLE ".\n",
                   path);
    return kept ?: g_steal_pointer(&secret);
}

char *mask_key_load(GError **error) {
    g_autofree char *path = mask_key_path();
    g_autofree char *secret = g_strdup(g_getenv(VARIABLE)) ?: read_secret(path) ?: make_secret(path);
    if (strlen(secret) >= SHORTEST_SECRET)
        return g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
    g_set_error(error, ROWTAP_ERROR, ERROR_INVALID, VARIABLE " must have at least %d characters.",
                SHORTEST_SECRET);
    return NULL;
}
