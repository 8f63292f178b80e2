/* One token a request. A client's cancellation, a deadline, shutdown and a failed worker all trip it.
 * Counted references; every function may be called from any thread. */
#pragma once

#include "base/error.h"
#include "os/wait.h"

typedef struct Cancel Cancel;

/* Starts the thread that keeps the deadlines. A program calls this once, before it sets any. */
bool cancel_set_up(GError **error);

/* A child trips with its parent, never the reverse. `parent` may be NULL. */
Cancel *cancel_new(Cancel *parent);
Cancel *cancel_ref(Cancel *cancel);
void cancel_unref(Cancel *cancel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cancel, cancel_unref)

/* Never blocks. The first reason stays. */
void cancel_trip(Cancel *cancel, ErrorKind kind, const char *message);

/* Trips with ERROR_TIMEOUT and `message` (copied) after `seconds`. At most once a token. */
void cancel_after(Cancel *cancel, double seconds, const char *message);

/* Says that the work now waits for something other than its query ("for a free connection"), or with NULL
 * that the wait is over. A deadline that passes during a wait, or mostly in waits, names the reason that took
 * longest in all, in place of the advice that follows the first sentence of its message. Gives the reason
 * that it replaces, which lasts as long as the token, so that an inner wait can put it back. */
const char *cancel_explain_wait(Cancel *cancel, const char *reason);

/* Counts a wait that came before the token was made. */
void cancel_add_past_wait(Cancel *cancel, const char *reason, double seconds);

/* Until the nearest deadline of this token or its parents; 0 if there is none. */
double cancel_seconds_left(const Cancel *cancel);

/* `most` seconds, or that share of the time left if it is less. */
static inline double cancel_share_of_time(const Cancel *cancel, double share, double most) {
    double left = cancel_seconds_left(cancel);
    return left > 0 ? MIN(share * left, most) : most;
}

bool cancel_is_tripped(const Cancel *cancel); /* one atomic load */

/* True while the work may go on; else sets `error` to the reason. */
bool cancel_check(const Cancel *cancel, GError **error);

/* A socket that is readable once the token has tripped. It is made on first use and owned by the token;
 * OS_NO_SOCKET if the process has none to spare. */
OsSocket cancel_socket(Cancel *cancel);

/* Waits until the socket is ready; fails when the token trips first. */
bool cancel_wait(Cancel *cancel, OsSocket socket, OsEvent event, GError **error);
bool cancel_sleep(Cancel *cancel, double seconds, GError **error);

/* Takes a lock that another thread may hold for seconds. */
bool cancel_lock(Cancel *cancel, GMutex *mutex, GError **error);

/* Runs `action` once when the token trips (at once if it has), on a thread of its own, so it may block.
 * cancel_unwatch waits for a running action, accepts NULL, and says whether the action ran. */
typedef struct CancelWatch CancelWatch;
CancelWatch *cancel_watch(Cancel *cancel, void (*action)(void *data), void *data);
bool cancel_unwatch(CancelWatch *watch);
