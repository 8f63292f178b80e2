/* Finds and parses option files when a source is configured. The client library has a reader too, but that
 * runs only within a log-in, and obeys every option, such as `init-command` and `local-infile`. */
#include "driver/mysql/stored/option_files.h"

#include "base/ini.h"
#include "base/text_file.h"

#include <glib/gstdio.h>
#include <openssl/evp.h>

static const char *const CLIENT_GROUPS[] = {"client", "client-server",  "client-mariadb",
                                            "mysql",  "mariadb-client", NULL};

typedef struct {
    GHashTable *options;
    const char *group;
    bool has_group;
    GHashTable *paths; /* each is read once, which ends a circle of includes */
} OptionReader;

static void read_file(OptionReader *reader, const char *path);

/* A `#` outside quotes begins a comment. */
static size_t length_without_comment(const char *text) {
    char quote = 0;
    const char *at = text;
    for (; *at && (quote || *at != '#'); at++) {
        if (quote && *at == '\\' && at[1])
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
    }
    return (size_t)(at - text);
}

/* A backslash that begins no escape stays, as in a Windows path. */
static char *read_value(const char *written) {
    static const char ESCAPES[] = "ntrbs\"'\\", MEANINGS[] = "\n\t\r\b \"'\\";
    g_autofree char *bare = g_strchomp(g_strndup(written, length_without_comment(written)));
    size_t length = strlen(bare);
    bool is_quoted = length > 1 && (*bare == '"' || *bare == '\'') && bare[length - 1] == *bare;
    bare[length - is_quoted] = '\0';
    GString *value = g_string_new(NULL);
    for (const char *at = bare + is_quoted; *at; at++) {
        const char *escape = *at == '\\' && at[1] ? strchr(ESCAPES, at[1]) : NULL;
        g_string_append_c(value, escape ? MEANINGS[escape - ESCAPES] : *at);
        at += escape != NULL;
    }
    return g_string_free(value, false);
}

static void read_folder(OptionReader *reader, const char *path) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    GSList *paths = NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, ".cnf"))
            paths = g_slist_prepend(paths, g_build_filename(path, name, NULL));
    paths = g_slist_sort(paths, (GCompareFunc)g_strcmp0);
    for (const GSList *file = paths; file; file = file->next)
        read_file(reader, file->data);
    g_slist_free_full(paths, g_free);
}

static void read_entry(OptionReader *reader, IniEntry *entry) {
    if (*entry->key == '!') {
        char *path = g_strchug(entry->key + strcspn(entry->key, " \t"));
        (g_str_has_prefix(entry->key, "!includedir") ? read_folder : read_file)(reader, path);
        return;
    }
    g_autofree char *section = g_ascii_strdown(entry->section, -1);
    bool is_own = reader->group && g_ascii_strcasecmp(section, reader->group) == 0;
    reader->has_group |= is_own;
    const char *name = g_strdelimit(entry->key, "_", '-');
    if (is_own || g_strv_contains(CLIENT_GROUPS, section))
        g_hash_table_insert(reader->options, read_value(g_str_has_prefix(name, "loose-") ? name + 6 : name),
                            read_value(entry->value ?: ""));
}

static void read_text(OptionReader *reader, const char *text) {
    g_autoptr(GArray) entries = ini_split(text);
    for (guint i = 0; i < entries->len; i++)
        read_entry(reader, &g_array_index(entries, IniEntry, i));
}

/* As the clients do, this passes over a file that it cannot read or that anyone could have written. */
static char *read_bytes(OptionReader *reader, const char *path, size_t *count) {
#ifndef G_OS_WIN32
    GStatBuf facts;
    if (g_stat(path, &facts) == 0 && (facts.st_mode & S_IWOTH))
        return NULL;
#endif
    return g_hash_table_add(reader->paths, g_strdup(path)) ? text_file_read_bytes(path, count, NULL) : NULL;
}

/* The clients take the bytes as they are, so a comment in Latin-1 does no harm. */
static void read_file(OptionReader *reader, const char *path) {
    size_t count = 0;
    g_autofree char *bytes = read_bytes(reader, path, &count);
    if (!bytes)
        return;
    g_autofree char *text = text_file_decode(bytes, count, &(size_t){0}, NULL) ?: g_strndup(bytes, count);
    read_text(reader, text);
}

/* mysql_config_editor's file has four unused bytes and a key, and then each line with its length before it,
 * in AES-128 with that key folded to 16 bytes. */
static void read_login_file(OptionReader *reader, const char *path) {
    enum {
        KEY_START = 4,
        KEY_END = 24,
        BLOCK = 16
    };
    size_t count = 0;
    g_autofree uint8_t *bytes = (uint8_t *)read_bytes(reader, path, &count);
    if (!bytes || count < KEY_END)
        return;
    uint8_t key[BLOCK] = {0};
    for (size_t i = KEY_START; i < KEY_END; i++)
        key[(i - KEY_START) % BLOCK] ^= bytes[i];
    g_autofree uint8_t *text = g_malloc(count + BLOCK);
    size_t length = 0;
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    uint32_t size = 0;
    for (size_t at = KEY_END; count - at > sizeof size; at += size) {
        memcpy(&size, bytes + at, sizeof size);
        size = GUINT32_FROM_LE(size);
        at += sizeof size;
        int most = 0, rest = 0;
        if (size > count - at || !EVP_DecryptInit_ex(cipher, EVP_aes_128_ecb(), NULL, key, NULL) ||
            !EVP_DecryptUpdate(cipher, text + length, &most, bytes + at, (int)size) ||
            !EVP_DecryptFinal_ex(cipher, text + length + most, &rest))
            break;
        length += (size_t)most + (size_t)rest;
    }
    EVP_CIPHER_CTX_free(cipher);
    text[length] = '\0';
    read_text(reader, (char *)text);
}

static void read_usual_files(OptionReader *reader) {
    const char *own_home = g_getenv("MARIADB_HOME") ?: g_getenv("MYSQL_HOME");
    const struct {
        const char *folder, *name;
        void (*reader)(OptionReader *reader, const char *path);
    } places[] = {
#ifdef G_OS_WIN32
        {g_getenv("WINDIR"), "my.ini", read_file},
        {g_getenv("WINDIR"), "my.cnf", read_file},
        {own_home, "my.ini", read_file},
#else
        {"/etc", "my.cnf", read_file},
        {"/etc/mysql", "my.cnf", read_file},
#endif
        {own_home, "my.cnf", read_file},
        {g_get_home_dir(), ".my.cnf", read_file},
#ifdef G_OS_WIN32
        {g_getenv("APPDATA"), "MySQL\\.mylogin.cnf", read_login_file},
#else
        {g_get_home_dir(), ".mylogin.cnf", read_login_file},
#endif
    };
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(places[i].folder, places[i].name, NULL);
        if (places[i].folder)
            places[i].reader(reader, path);
    }
}

GHashTable *option_files_read(const char *path, const char *group, GError **error) {
    g_autoptr(GHashTable) options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    OptionReader reader = {.options = options, .group = group, .paths = paths};
    if (path)
        read_file(&reader, path);
    else
        read_usual_files(&reader);
    if (path && !g_hash_table_size(options))
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID,
                    "read_default_file: %s has no options for a client, or anyone may write to it.", path);
    else if (group && !reader.has_group)
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID, "read_default_group: no option file has that group.");
    else
        return g_steal_pointer(&options);
    return NULL;
}
