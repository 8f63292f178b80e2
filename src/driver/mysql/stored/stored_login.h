/* Completes a URL that has no password from the option files and from MYSQL_PWD. */
#pragma once

#include "net/url.h"

/* A copy of the URL with what they add, for the caller to free. */
Url *stored_login_complete(const Url *given, GError **error);
