/* Keeps a source's fetched password until it is refused, and its tunnel until it drops. */
#include "source/dialer.h"

#include "net/secret_command.h"
#include "net/ssh_tunnel.h"

#define DROP_SECONDS 0.1

struct Dialer {
    const SourceSetting *setting;
    const Driver *driver;
    const Target *target;
    Redactor *redactor;
    SshTunnel *tunnel; /* may be NULL */
    GMutex lock; /* guards the rest, and is held while fetching, so that one fetch serves all who wait */
    FetchedLogin login;
    gint64 fetched_at;
};

static bool fetches_password(const Dialer *dialer) {
    return dialer->setting->password_command || dialer->target->fetch_login;
}

static void clear_login(FetchedLogin *login) {
    g_free(login->password);
    g_free(login->user);
    *login = (FetchedLogin){0};
}

/* Password managers put notes on the lines that follow. */
static bool run_command(char **command, FetchedLogin *login, Cancel *cancel, GError **error) {
    g_autofree char *output = secret_command_run(command, NULL, "password_command", cancel, error);
    if (!output)
        return false;
    size_t length = strcspn(output, "\r\n");
    login->password = length ? g_strndup(output, length) : NULL;
    return length ||
           error_set(error, ERROR_DIALLING, "password_command printed no password on its first line.");
}

static bool fetch_unless_known(Dialer *dialer, Cancel *cancel, GError **error) {
    FetchedLogin *login = &dialer->login;
    /* By the wall clock, which also runs while the machine sleeps. */
    if (login->password && (!login->good_until || g_get_real_time() < login->good_until))
        return true;
    clear_login(login);
    char **command = dialer->setting->password_command;
    if (!(command ? run_command(command, login, cancel, error)
                  : dialer->target->fetch_login(dialer->target, login, cancel, error)))
        return false;
    dialer->fetched_at = g_get_monotonic_time();
    redactor_add(dialer->redactor, login->password);
    return true;
}

static bool fill_password(Dialer *dialer, Dial *dial, Cancel *cancel, GError **error) {
    const char *earlier_reason =
        cancel_explain_wait(cancel, dialer->setting->password_command ? "for password_command to end"
                                                                      : "for a temporary password");
    bool is_locked = cancel_lock(cancel, &dialer->lock, error);
    bool is_known = is_locked && fetch_unless_known(dialer, cancel, error);
    if (is_known) {
        g_free(dial->password);
        g_free(dial->user);
        dial->password = g_strdup(dialer->login.password);
        dial->user = g_strdup(dialer->login.user);
    }
    if (is_locked)
        g_mutex_unlock(&dialer->lock);
    cancel_explain_wait(cancel, earlier_reason);
    return is_known;
}

bool dialer_forget_password(Dialer *dialer, gint64 since, Cancel *cancel) {
    if (!fetches_password(dialer) || !cancel_lock(cancel, &dialer->lock, NULL))
        return false;
    if (dialer->fetched_at <= since)
        clear_login(&dialer->login);
    g_mutex_unlock(&dialer->lock);
    return true;
}

/* Whether the dial now has another password. Sending a wrong one twice would hasten a lock-out. */
static bool replace_password(Dialer *dialer, Dial *dial, gint64 since, Cancel *cancel, GError **error) {
    g_autofree char *refused = g_strdup(dial->password);
    return dialer_forget_password(dialer, since, cancel) && fill_password(dialer, dial, cancel, error) &&
           !g_str_equal(refused, dial->password);
}

static bool renew(void *dialer, Dial *dial, Cancel *cancel) {
    return replace_password(dialer, dial, g_get_monotonic_time(), cancel, NULL);
}

static Connection *connect_once(Dialer *dialer, const Dial *dial, Cancel *cancel, GError **error) {
    gint64 now = g_get_monotonic_time();
    Connection *connection = dialer->driver->connect(dialer->target, dial, cancel, error);
    if (connection)
        connection->dialled_at = now;
    return connection;
}

static bool has_dropped(Dialer *dialer, gint64 since) {
    return dialer->tunnel && ssh_tunnel_has_dropped(dialer->tunnel, since);
}

bool dialer_has_lost(Dialer *dialer, const Connection *connection) {
    return has_dropped(dialer, connection->dialled_at);
}

/* An ssh that is ending closes its port a moment before it is seen to have ended. */
static bool is_dropping(Dialer *dialer, gint64 since, Cancel *cancel) {
    return has_dropped(dialer, since) ||
           (dialer->tunnel && cancel_sleep(cancel, DROP_SECONDS, NULL) && has_dropped(dialer, since));
}

bool dialer_is_losing(Dialer *dialer, const Connection *connection, Cancel *cancel) {
    return is_dropping(dialer, connection->dialled_at, cancel);
}

Connection *dialer_connect(Dialer *dialer, Cancel *cancel, GError **error) {
    gint64 began = g_get_monotonic_time();
    g_auto(Dial) dial = {0};
    if ((fetches_password(dialer) && !fill_password(dialer, &dial, cancel, error)) ||
        (dialer->tunnel && !ssh_tunnel_dial(dialer->tunnel, &dial, cancel, error)))
        return NULL;
    dial.renew = renew;
    dial.renewer = dialer;
    gint64 dialled = g_get_monotonic_time();
    g_autoptr(GError) failure = NULL;
    Connection *connection = connect_once(dialer, &dial, cancel, &failure);
    if (connection)
        return connection;
    /* Servers and poolers refuse an expired token with all sorts of codes. */
    bool may_be_refusal = !error_is(failure, ERROR_BUSY) && !error_is(failure, ERROR_TLS);
    g_autoptr(GError) later_failure = NULL;
    if (!cancel_is_tripped(cancel) &&
        (is_dropping(dialer, dialled, cancel)
             ? ssh_tunnel_dial(dialer->tunnel, &dial, cancel, &later_failure)
             : may_be_refusal && replace_password(dialer, &dial, began, cancel, &later_failure)))
        return connect_once(dialer, &dial, cancel, error);
    g_propagate_error(error, later_failure ? g_steal_pointer(&later_failure) : g_steal_pointer(&failure));
    return NULL;
}

void dialer_explain(Dialer *dialer, GError **error) {
    if (dialer->tunnel && (error_is(*error, ERROR_CONNECTION) || error_is(*error, ERROR_TLS)))
        ssh_tunnel_explain(dialer->tunnel, error);
}

static bool set_up(Dialer *dialer, GError **error) {
    const SourceSetting *setting = dialer->setting;
    bool is_local = dialer->target->file || !dialer->driver->locate;
    if (is_local && (setting->password_command || (setting->ssh && !setting->shares_ssh)))
        return error_set(error, ERROR_INVALID, "Source \"%s\" is a local file, which takes no %s.",
                         setting->name, setting->password_command ? "password_command" : "ssh");
    if (setting->password_command && dialer->target->fetch_login)
        return error_set(error, ERROR_INVALID,
                         "Source \"%s\" fetches its own password, so it takes no password_command.",
                         setting->name);
    if (is_local || !setting->ssh)
        return true;
    Destination destination = {0};
    if (dialer->driver->locate(dialer->target, &destination, error))
        dialer->tunnel = ssh_tunnel_new(setting->ssh, &destination, error);
    g_free(destination.host);
    return dialer->tunnel != NULL;
}

Dialer *dialer_new(const SourceSetting *setting, const Driver *driver, const Target *target,
                   Redactor *redactor, GError **error) {
    Dialer *dialer = g_new(Dialer, 1);
    *dialer = (Dialer){.setting = setting, .driver = driver, .target = target, .redactor = redactor};
    g_mutex_init(&dialer->lock);
    if (set_up(dialer, error))
        return dialer;
    dialer_free(dialer);
    return NULL;
}

void dialer_free(Dialer *dialer) {
    if (!dialer)
        return;
    ssh_tunnel_free(dialer->tunnel);
    clear_login(&dialer->login);
    g_mutex_clear(&dialer->lock);
    g_free(dialer);
}
