/* db-lib takes a server's address and TLS settings only from a file, and reads one such file for the whole
 * process. Before each log-in, this adds the server's section to a scratch file, unless it is
 * there already. */
#include "driver/mssql/mssql.h"
#include "os/file.h"

#include <errno.h>

static struct {
    GMutex lock;
    int descriptor;
    GHashTable *sections; /* from name to text; NULL until the file is open */
} settings;

static bool open_file(void) {
    g_autofree char *path = NULL;
    settings.descriptor = os_file_open_scratch_with_path(&path);
    if (settings.descriptor < 0)
        return false;
    dbsetifile(path);
    settings.sections = g_hash_table_new(g_str_hash, g_str_equal);
    return true;
}

static char *section_text(const MssqlTarget *target, const char *address, int port, bool requires_tls) {
    GString *text = g_string_new(NULL);
    /* An empty language leaves the login's own, whatever this host's locale is. */
    g_string_printf(text, "host = %s\nlanguage =\nencryption = %s\n", address,
                    requires_tls ? "require" : "request");
    if (port)
        g_string_append_printf(text, "port = %d\n", port);
    else
        g_string_append_printf(text, "instance = %s\n", target->instance);
    if (target->authority)
        g_string_append_printf(text, "ca file = %s\ncheck certificate hostname = yes\n", target->authority);
    if (target->authority && !g_str_equal(address, target->host))
        g_string_append_printf(text, "certificate hostname = %s\n", target->host);
    return g_string_free(text, FALSE);
}

/* FreeTDS sends the section's name as the server's, and Azure routes by that. So sections for one host are
 * told apart by other spellings of its address: `host`, `host,1433`, `host,01433`. */
static char *find_name(const MssqlTarget *target, int port, const char *text) {
    g_autofree char *host = g_ascii_strdown(target->host, -1);
    char *name = g_strdup(host);
    for (int width = 1;; width++) {
        const char *known = g_hash_table_lookup(settings.sections, name);
        if (!known || g_str_equal(known, text))
            return name;
        g_free(name);
        name = g_strdup_printf("%s,%0*d", host, width, port);
    }
}

static bool append_section(const char *name, const char *text) {
    g_autofree char *section = g_strdup_printf("\n[%s]\n%s", name, text);
    if (!os_file_write(settings.descriptor, section, strlen(section)))
        return false;
    g_hash_table_insert(settings.sections, g_strdup(name), g_strdup(text));
    return true;
}

char *mssql_settings_add(const MssqlTarget *target, const Dial *dial, bool requires_tls, GError **error) {
    int port = dial->port ? (int)dial->port : target->port;
    g_autofree char *text =
        section_text(target, dial->address ? dial->address : target->host, port, requires_tls);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&settings.lock);
    g_autofree char *name = settings.sections || open_file() ? find_name(target, port, text) : NULL;
    if (name && (g_hash_table_contains(settings.sections, name) || append_section(name, text)))
        return g_steal_pointer(&name);
    g_set_error(error, ROWTAP_ERROR, ERROR_IO, "Cannot write FreeTDS's settings to %s: %s.", g_get_tmp_dir(),
                g_strerror(errno));
    return NULL;
}
