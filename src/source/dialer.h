/* Gives each connect of a source its fetched password and the local end of its tunnel. Safe from
 * any thread. */
#pragma once

#include "config/settings.h"
#include "driver/driver.h"
#include "source/redactor.h"

typedef struct Dialer Dialer;

/* Checks that the settings suit the target, and runs nothing. The arguments must outlive the dialer. It tells
 * the redactor of each password. */
Dialer *dialer_new(const SourceSetting *setting, const Driver *driver, const Target *target,
                   Redactor *redactor, GError **error);
void dialer_free(Dialer *dialer); /* accepts NULL */

/* Connects, and tries once more if the password has expired or the tunnel has just dropped. */
Connection *dialer_connect(Dialer *dialer, Cancel *cancel, GError **error);

/* Whether the connection's tunnel has dropped. It must not be used then: its driver might dial the port
 * again, which another program may have taken. */
bool dialer_has_lost(Dialer *dialer, const Connection *connection);
/* The same after the connection has failed: it waits a moment for a tunnel that is only now dropping. */
bool dialer_is_losing(Dialer *dialer, const Connection *connection, Cancel *cancel);

/* Some engines check the password with each request. After such a refusal, this forgets a password that was
 * fetched before the monotonic time `since`. False if the source fetches none. */
bool dialer_forget_password(Dialer *dialer, gint64 since, Cancel *cancel);

/* Adds what the tunnel knows to the failure of a link. */
void dialer_explain(Dialer *dialer, GError **error);
