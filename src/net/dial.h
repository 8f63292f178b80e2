/* What can differ from one connect to the next: a password that expires, or the local end of a tunnel. */
#pragma once

#include "base/cancel.h"

/* Zeroed, it changes nothing. It owns its strings, and lasts only for the call to a driver's `connect`. */
typedef struct Dial {
    char *password; /* in place of the one in the URL or the environment */
    /* Where to open the socket, as an address in digits, in place of the target's host and port. TLS still
     * checks the certificate against the target's host, and that is the name that the server is sent. */
    char *address;
    unsigned port;
    char *user; /* set only by a Target's own `fetch_login` */
    /* Set if the password can be renewed. `renewer` outlives the connection. */
    bool (*renew)(void *renewer, struct Dial *dial, Cancel *cancel);
    void *renewer;
} Dial;

/* For a driver that dials again within a connection's life, such as to stop a query. */
static inline Dial dial_copy(const Dial *dial) {
    return (Dial){g_strdup(dial->password),
                  g_strdup(dial->address),
                  dial->port,
                  g_strdup(dial->user),
                  dial->renew,
                  dial->renewer};
}

/* The password of such a copy may have expired. After a refusal, this fetches another into it, and says
 * whether that is worth a try. */
static inline bool dial_renew(Dial *dial, Cancel *cancel) {
    return dial->renew && dial->renew(dial->renewer, dial, cancel);
}

static inline void dial_clear(Dial *dial) {
    g_free(dial->password);
    g_free(dial->address);
    g_free(dial->user);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Dial, dial_clear)

/* A server, as the far end of a tunnel knows it. */
typedef struct {
    char *host;
    unsigned port;
} Destination;

/* A password that has been fetched. It owns its strings. */
typedef struct {
    char *password;
    char *user;        /* NULL unless the password comes with a name of its own */
    gint64 good_until; /* as from g_get_real_time; 0 is until it is refused */
} FetchedLogin;
