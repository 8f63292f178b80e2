/* Runs one `ssh -L` from the first connect until it drops or rowtap ends. ssh says only in its log that the
 * port is open, or why the far end is not, so a thread keeps reading that log. */
#include "net/ssh_tunnel.h"

#include "base/thread.h"
#include "net/url.h"
#include "os/child.h"

#include <errno.h>

#define LOCAL_ADDRESS "127.0.0.1"
#define START_SECONDS 30
#define MOST_STARTS 3
#define KEPT_BYTES 600
#define RECENT (2 * G_TIME_SPAN_SECOND)
#define BASTION_PATTERN \
    "^(?:ssh://" \
    ")?(?:(\\w[\\w.@+\\\\-]*)@)?(?|(\\w[\\w.-]*)|\\[([[:xdigit:]:.]+(?:%\\w+)?)\\])(?::(\\d+))?\\z"

/* These outrank the user's config. */
static const char *const SSH_OPTIONS[] = {
    "BatchMode=yes",
    "StrictHostKeyChecking=yes",
    "NoHostAuthenticationForLocalhost=no",
    "ControlPath=none",        /* a shared connection would keep the port open after rowtap */
    "ExitOnForwardFailure=no", /* the config's own forwards may be open in another ssh */
    "ClearAllForwardings=no",
    "ConnectTimeout=10",
    /* A dead link is noticed in 12 seconds, before a connect that went into it gives up. */
    "ServerAliveInterval=4",
    "ServerAliveCountMax=2",
    "LogLevel=DEBUG1",
};

struct SshTunnel {
    char *user, *host, *port; /* of the bastion; only the host is never empty */
    char *destination;        /* HOST:PORT */
    GMutex starting;          /* held through a whole start, and guards the next three */
    GThread *reader;
    uint16_t local_port; /* kept after a drop, since connections dial it again to stop a query */
    bool is_old_ssh;     /* from before version 8.7 */
    GMutex lock;         /* guards the rest */
    OsChild *child;
    bool is_running, has_logged_in, is_port_taken;
    GString *unread;  /* the start of a line */
    GString *remarks; /* the last lines that are meant for people */
    gint64 started_at, remarked_at;
};

static char *fetch_part(const GMatchInfo *match, int number) {
    return g_match_info_fetch(match, number) ?: g_strdup("");
}

SshTunnel *ssh_tunnel_new(const char *bastion, const Destination *destination, GError **error) {
    SshTunnel *tunnel = g_new0(SshTunnel, 1);
    g_mutex_init(&tunnel->starting);
    g_mutex_init(&tunnel->lock);
    tunnel->unread = g_string_new(NULL);
    tunnel->remarks = g_string_new(NULL);
    g_autofree char *far_host = url_write_host(destination->host);
    tunnel->destination = g_strdup_printf("%s:%u", far_host, destination->port);
    g_autoptr(GRegex) pattern = g_regex_new(BASTION_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(pattern, bastion, 0, &match)) {
        tunnel->user = fetch_part(match, 1);
        tunnel->host = fetch_part(match, 2);
        tunnel->port = fetch_part(match, 3);
    }
    if (!tunnel->host ||
        (*tunnel->port && !g_ascii_string_to_unsigned(tunnel->port, 10, 1, G_MAXUINT16, NULL, NULL)))
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID,
                    "ssh must be [USER@]HOST[:PORT], with no password. Keys, jump hosts and other options "
                    "belong in ~/.ssh/config.");
    else if (!g_regex_match_simple("^[\\w.:%-]+\\z", destination->host, G_REGEX_RAW, 0))
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID,
                    "Through ssh, the URL must name one host, and not a list or a socket file.");
    else
        return tunnel;
    ssh_tunnel_free(tunnel);
    return NULL;
}

static void take_line(SshTunnel *tunnel, const char *line) {
    if (g_str_has_prefix(line, "debug1: Entering interactive session")) { /* it follows the forwards */
        tunnel->has_logged_in = true;
        g_string_truncate(tunnel->remarks, 0);
    }
    g_autofree char *taken = g_strdup_printf("cannot listen to port: %u", tunnel->local_port);
    tunnel->is_port_taken |= g_str_has_suffix(line, taken);
    if (!*line || g_regex_match_simple("^(debug\\d:|OpenSSH_|Authenticated to|Transferred:|Bytes per|@@)",
                                       line, G_REGEX_RAW, 0))
        return;
    GString *remarks = tunnel->remarks;
    if (tunnel->has_logged_in) /* each connection that fails brings a line */
        g_string_truncate(remarks, 0);
    g_string_append_printf(remarks, "%s%s", remarks->len ? "\n" : "", line);
    if (remarks->len > KEPT_BYTES)
        g_string_erase(remarks, 0, (gssize)(remarks->len - KEPT_BYTES));
    tunnel->remarked_at = g_get_monotonic_time();
}

/* Takes in what ssh has logged, and says whether it still runs. The caller holds the lock. */
static bool catch_up(SshTunnel *tunnel) {
    GString *unread = tunnel->unread;
    for (size_t before = SIZE_MAX; tunnel->is_running && unread->len != before;) {
        before = unread->len;
        tunnel->is_running = os_child_read(tunnel->child, unread);
    }
    for (char *end; (end = memchr(unread->str, '\n', unread->len));) {
        *end = '\0';
        take_line(tunnel, g_strstrip(unread->str));
        g_string_erase(unread, 0, end + 1 - unread->str);
    }
    return tunnel->is_running;
}

static bool is_running(SshTunnel *tunnel) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tunnel->lock);
    return catch_up(tunnel);
}

static void *read_log(void *data) {
    SshTunnel *tunnel = data;
    while (is_running(tunnel))
        os_child_wait(tunnel->child);
    return NULL;
}

static void stop(SshTunnel *tunnel) {
    if (!tunnel->child)
        return;
    g_mutex_lock(&tunnel->lock);
    tunnel->is_running = false;
    os_child_kill(tunnel->child);
    g_mutex_unlock(&tunnel->lock);
    g_clear_pointer(&tunnel->reader, g_thread_join);
    os_child_finish(g_steal_pointer(&tunnel->child));
}

void ssh_tunnel_free(SshTunnel *tunnel) {
    if (!tunnel)
        return;
    stop(tunnel);
    char *strings[] = {tunnel->user, tunnel->host, tunnel->port, tunnel->destination};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    g_string_free(tunnel->unread, true);
    g_string_free(tunnel->remarks, true);
    g_mutex_clear(&tunnel->starting);
    g_mutex_clear(&tunnel->lock);
    g_free(tunnel);
}

static void add_flag(GStrvBuilder *arguments, const char *flag, const char *value) {
    if (*value) {
        g_strv_builder_add(arguments, flag);
        g_strv_builder_add(arguments, value);
    }
}

static GStrv write_arguments(const SshTunnel *tunnel) {
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    add_flag(arguments, "ssh", "-NT");
    for (size_t i = 0; i < G_N_ELEMENTS(SSH_OPTIONS); i++)
        add_flag(arguments, "-o", SSH_OPTIONS[i]);
    add_flag(arguments, "-o", tunnel->is_old_ssh ? "" : "ForkAfterAuthentication=no");
    g_autofree char *forward =
        g_strdup_printf(LOCAL_ADDRESS ":%u:%s", tunnel->local_port, tunnel->destination);
    add_flag(arguments, "-L", forward);
    add_flag(arguments, "-l", tunnel->user);
    add_flag(arguments, "-p", tunnel->port);
    add_flag(arguments, "--", tunnel->host);
    return g_strv_builder_end(arguments);
}

static bool launch(SshTunnel *tunnel, GError **error) {
    if (!tunnel->local_port) {
        OsSocket probe = os_socket_bind(LOCAL_ADDRESS, &tunnel->local_port);
        if (probe == OS_NO_SOCKET)
            return error_set(error, ERROR_IO, "There is no local port for ssh: %s.", g_strerror(errno));
        os_socket_close(probe);
    }
    g_auto(GStrv) arguments = write_arguments(tunnel);
    /* The ssh of a jump host is not given BatchMode. It has no terminal, and these keep it from opening a
     * window: the first from version 8.4 on, and the second before that. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "SSH_ASKPASS_REQUIRE", "never", true);
    environment = g_environ_setenv(environment, "SSH_ASKPASS", "false", true);
    const char *fault = NULL;
    tunnel->child = os_child_start(arguments, environment, OS_CHILD_ERRORS, &fault);
    if (!tunnel->child)
        return error_set(error, ERROR_DIALLING, "ssh could not be started: %s. OpenSSH must be on the PATH.",
                         fault);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tunnel->lock);
    tunnel->is_running = true;
    tunnel->started_at = g_get_monotonic_time();
    tunnel->has_logged_in = tunnel->is_port_taken = false;
    g_string_truncate(tunnel->unread, 0);
    g_string_truncate(tunnel->remarks, 0);
    return true;
}

static bool refuse(const SshTunnel *tunnel, GError **error) {
    const char *said = tunnel->remarks->str, *advice = "";
    if (strstr(said, "Host key verification failed"))
        advice = "\nrowtap accepts only a known host key. Log in once with ssh yourself, and check the key.";
    else if (strstr(said, "Permission denied"))
        advice =
            "\nrowtap cannot prompt, so it needs a key without a passphrase, or an agent that holds one. "
            "A host may not pass SSH_AUTH_SOCK on unless it is told to.";
    return error_set(error, ERROR_DIALLING, "ssh to %s failed%s%s%s", tunnel->host, *said ? ": " : ".", said,
                     advice);
}

static bool await_log_in(SshTunnel *tunnel, Cancel *cancel, GError **error) {
    gint64 deadline = g_get_monotonic_time() + START_SECONDS * G_TIME_SPAN_SECOND;
    for (; cancel_check(cancel, error); os_child_wait(tunnel->child)) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tunnel->lock);
        if (!catch_up(tunnel) || tunnel->is_port_taken)
            return refuse(tunnel, error);
        if (tunnel->has_logged_in)
            return true;
        if (g_get_monotonic_time() > deadline)
            return error_set(error, ERROR_DIALLING, "ssh did not log in to %s within %d seconds. %s",
                             tunnel->host, START_SECONDS, tunnel->remarks->str);
    }
    return false;
}

/* Whether the failure of a start is one that the next can avoid. */
static bool adapt(SshTunnel *tunnel) {
    if (tunnel->is_port_taken) {
        tunnel->local_port = 0;
        return true;
    }
    return !tunnel->is_old_ssh &&
           (tunnel->is_old_ssh = strstr(tunnel->remarks->str, "option: forkafterauthentication") != NULL);
}

static bool start(SshTunnel *tunnel, Cancel *cancel, GError **error) {
    stop(tunnel);
    for (int starts = 1;; starts++) {
        if (launch(tunnel, error) && await_log_in(tunnel, cancel, error) &&
            (tunnel->reader = thread_start("ssh", read_log, tunnel, error)))
            return true;
        stop(tunnel);
        if (starts == MOST_STARTS || !adapt(tunnel))
            return false;
        g_clear_error(error);
    }
}

bool ssh_tunnel_dial(SshTunnel *tunnel, Dial *dial, Cancel *cancel, GError **error) {
    const char *earlier_reason = cancel_explain_wait(cancel, "for ssh to log in to the bastion");
    bool is_open = cancel_lock(cancel, &tunnel->starting, error);
    if (is_open) {
        is_open = is_running(tunnel) || start(tunnel, cancel, error);
        dial->port = tunnel->local_port;
        g_mutex_unlock(&tunnel->starting);
    }
    cancel_explain_wait(cancel, earlier_reason);
    g_free(dial->address);
    dial->address = g_strdup(LOCAL_ADDRESS);
    return is_open;
}

bool ssh_tunnel_has_dropped(SshTunnel *tunnel, gint64 since) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tunnel->lock);
    return !catch_up(tunnel) || tunnel->started_at > since;
}

void ssh_tunnel_explain(SshTunnel *tunnel, GError **error) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tunnel->lock);
    catch_up(tunnel);
    bool has_remark = tunnel->remarks->len && g_get_monotonic_time() - tunnel->remarked_at < RECENT;
    g_prefix_error(error, "Through ssh to %s, for %s%s%s%s: ", tunnel->host, tunnel->destination,
                   has_remark ? " (" : "", has_remark ? tunnel->remarks->str : "", has_remark ? ")" : "");
}
