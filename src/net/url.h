/* Parses connection URLs, as ConnectorX spells them. Messages never quote a URL, which may hold
 * a password. */
#pragma once

#include "base/error.h"

typedef struct {
    char *scheme;    /* lower case, without a `+driver` suffix */
    char *transport; /* "http" or "https" if that was the suffix, else NULL */
    char *rest;      /* all that follows `://`, as written */
    /* These are percent-decoded, and NULL when absent or empty. */
    char *user, *password;
    char *host;          /* without the brackets of an IPv6 address */
    char *authority;     /* the host and port as written, for engines that allow a list of them */
    char *path;          /* after the slash that ends the host */
    char *location;      /* from `://` to `?`, for URLs that name a file */
    int port;            /* 0 when absent, -1 when it is no port */
    GHashTable *options; /* name to value, without `cxprotocol` */
    GStrv other_names;   /* of options that would have been mapped, for messages; may be NULL */
} Url;

/* Only splits the URL, so any text that begins with a scheme is accepted. The checks are below. */
Url *url_parse(const char *text, GError **error);
Url *url_copy(const Url *url);
void url_free(Url *url);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Url, url_free)

/* Fails on the signs of a password that needs escaping, or that stands in the wrong place. */
bool url_check_login(const Url *url, GError **error);

/* The same, and on a bad port: for URLs that name one server. */
bool url_check_server(const Url *url, GError **error);

/* Fails on an option that is not among the NULL-terminated `known`. */
bool url_check_options(const Url *url, const char *const *known, GError **error);

const char *url_option(const Url *url, const char *name);

/* These leave `value` alone when the option is absent. */
bool url_option_flag(const Url *url, const char *name, bool *value, GError **error);
bool url_option_number(const Url *url, const char *name, guint64 maximum, guint64 *value, GError **error);

/* The host as it stands before `:PORT`: an IPv6 address is put in brackets. */
char *url_write_host(const char *host);
