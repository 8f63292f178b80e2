/* Gets a connection for some work, tries again where that can help, and words the failure for the user. */
#include "source/action.h"

#define MOST_TRIES 3
#define FIRST_PAUSE_SECONDS 0.02
#define LONGEST_PAUSE_SECONDS 1.0
#define FULL_SERVER_PATIENCE G_TIME_SPAN_MINUTE

bool source_fail(const Source *source, const Cancel *cancel, const SqlText *sql, GError *cause,
                 GError **error) {
    g_autoptr(GError) owned = cause;
    if (cancel && !cancel_check(cancel, error))
        return false;
    if (source->dialer)
        dialer_explain(source->dialer, &owned);
    g_autofree char *message = redactor_clean(source->redactor, owned->message, sql);
    g_set_error_literal(error, ROWTAP_ERROR, owned->domain == ROWTAP_ERROR ? owned->code : ERROR_IO, message);
    return error_set_engine_code(error, "%s", error_engine_code(owned));
}

static bool start_on_lease(Source *source, Cancel *cancel, const SourceAction *action, Lease *lease,
                           gint64 began, GError **error) {
    if (dialer_has_lost(source->dialer, lease->connection) &&
        !connection_pool_renew(source->pool, lease, cancel, error))
        return false;
    for (int tries = 1;; tries++) {
        source->dialect = lease->connection->dialect;
        source->has_dialect = true;
        source->has_one_layer = lease->connection->has_one_layer;
        if (action->start(lease, action->data, error))
            return true;
        bool is_lost = error_is(*error, ERROR_CONNECTION);
        bool has_old_password = tries == 1 && error_is(*error, ERROR_AUTHENTICATION) &&
                                dialer_forget_password(source->dialer, began, cancel);
        lease->connection->is_broken |= is_lost || has_old_password;
        /* A new connection over HTTP first meets its tunnel here. */
        bool is_stale =
            is_lost && (lease->is_reused ||
                        (tries < MOST_TRIES && dialer_is_losing(source->dialer, lease->connection, cancel)));
        if (!(has_old_password || is_stale) || cancel_is_tripped(cancel))
            return false;
        g_clear_error(error);
        if (!connection_pool_renew(source->pool, lease, cancel, error))
            return false;
    }
}

bool source_act_again(Source *source, const Access *access, const SourceAction *action, Lease *lease,
                      GError **error) {
    return (!lease->connection->is_broken ||
            connection_pool_renew(source->pool, lease, access->cancel, error)) &&
           start_on_lease(source, access->cancel, action, lease, g_get_monotonic_time(), error);
}

static bool act_once(Source *source, const Access *access, const SourceAction *action, Lease *lease,
                     GError **error) {
    GError *cause = NULL;
    gint64 began = g_get_monotonic_time();
    if (connection_pool_take(source->pool, access, action->purpose, lease, &cause) &&
        start_on_lease(source, access->cancel, action, lease, began, &cause))
        return true;
    if (lease->connection && action->review_failure)
        action->review_failure(lease, action->data, &cause);
    const SqlText *sql = lease->connection ? action->sql : NULL;
    if (lease->connection && error_is(cause, ERROR_BUSY))
        connection_pool_give_refused(source->pool, lease);
    else if (lease->connection)
        connection_pool_give(source->pool, lease);
    return source_fail(source, access->cancel, sql, cause, error);
}

static bool pause_for_server(Cancel *cancel, const char *reason, double seconds, GError **error) {
    cancel_explain_wait(cancel, reason);
    bool has_paused = cancel_sleep(cancel, g_random_double_range(seconds / 2, seconds), error);
    cancel_explain_wait(cancel, NULL);
    return has_paused;
}

bool source_act(Source *source, const Access *access, const SourceAction *action, Lease *lease,
                GError **error) {
    *lease = (Lease){0};
    g_autofree char *reason = NULL;
    gint64 paused = 0;
    double pause = FIRST_PAUSE_SECONDS;
    for (;;) {
        g_autoptr(GError) failure = NULL;
        lease->wait_reason = reason;
        bool has_started = act_once(source, access, action, lease, &failure);
        lease->wait_reason = NULL;
        if (has_started)
            return true;
        if (error_is(failure, ERROR_BUSY) && lease->keeps_turn)
            continue;
        if (!error_is(failure, ERROR_BUSY) || paused > FULL_SERVER_PATIENCE) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        g_free(reason);
        reason = g_strdup_printf("for the server to have room (%s)", failure->message);
        gint64 before = g_get_monotonic_time();
        if (!pause_for_server(access->cancel, reason, pause, error))
            return false;
        paused += g_get_monotonic_time() - before;
        pause = MIN(2 * pause, LONGEST_PAUSE_SECONDS);
    }
}

bool source_act_and_release(Source *source, const Access *access, const SourceAction *action,
                            GError **error) {
    Lease lease;
    if (!source_act(source, access, action, &lease, error))
        return false;
    connection_pool_give(source->pool, &lease);
    return true;
}
