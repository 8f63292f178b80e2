/* Stands in DuckDB's place, passes all on to the library in SPY_LIBRARY, and adds each statement and a NUL to
 * the file SPY_LOG. */
#include "driver/arrow/abi.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *duckdb_library_version(void);
AdbcStatus duckdb_adbc_init(int version, AdbcDriver *driver, AdbcError *fault);

static AdbcDriver real;

static void *find(const char *name) {
    const char *path = getenv("SPY_LIBRARY");
    return dlsym(dlopen(path, RTLD_NOW), name);
}

static AdbcStatus note(AdbcHandle *statement, const char *sql, AdbcError *fault) {
    const char *path = getenv("SPY_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (!log || fwrite(sql, strlen(sql) + 1, 1, log) != 1 || fclose(log) != 0)
        abort();
    return real.statement_set_sql_query(statement, sql, fault);
}

const char *duckdb_library_version(void) {
    return ((__typeof__(duckdb_library_version) *)find(__func__))();
}

AdbcStatus duckdb_adbc_init(int version, AdbcDriver *driver, AdbcError *fault) {
    AdbcStatus status = ((__typeof__(duckdb_adbc_init) *)find(__func__))(version, driver, fault);
    real = *driver;
    driver->statement_set_sql_query = note;
    return status;
}
