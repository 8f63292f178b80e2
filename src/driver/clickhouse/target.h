/* A ClickHouse source after its URL or its variables have been checked. All of its connections share it. */
#pragma once

#include "driver/driver.h"
#include "net/http_options.h"

/* The longest that ClickHouse's own clients advise to wait for a sleeping service. */
#define CLICKHOUSE_WAKING_SECONDS 120

typedef struct ClickhouseTarget {
    Target base;
    char *url;  /* of the HTTP interface, with the database and the role */
    char *peer; /* names the server in messages */
    char *user;
    char *password, *database, *role; /* each may be NULL */
    bool is_cloud;                    /* a service of ClickHouse Cloud, which sleeps when it is idle */
    bool is_loopback;
    enum {
        COMPRESS_WHERE_IT_PAYS,
        COMPRESS_ALWAYS,
        COMPRESS_NEVER,
    } compress;
    HttpOptions http;
    /* Set if only the server can tell whether TLS is meant: the same source without it. */
    struct ClickhouseTarget *plain;
    _Atomic(const struct ClickhouseTarget *) chosen; /* this one or that, once the server has told */
} ClickhouseTarget;

Target *clickhouse_configure(const Url *url, GError **error);
Target *clickhouse_configure_default(GError **error);
void clickhouse_target_free(Target *base);
