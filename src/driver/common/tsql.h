/* Chooses the order in which SQL Server reads a date's parts, for the native driver and for ODBC.
 *
 * If a login's language puts the day first, `datetime` reads '2006-05-01' as 5 January, so a value that
 * rowtap printed would not find its row. A statement that writes such a date therefore runs with the order
 * year, month, day. All others keep the login's order, on which views and stored text may rely. */
#pragma once

#include "sql/statement.h"

/* The answer to CATALOG_DEFAULT_DATABASE: a bare name is looked for in the login's schema, and then
 * in dbo. */
#define TSQL_SEARCH_PATH "SELECT COALESCE(SCHEMA_NAME(), 'dbo'), 1 UNION ALL SELECT 'dbo', 2 ORDER BY 2"

/* Gives 1 if the session reads the day before the month, and otherwise 0. */
#define TSQL_IS_DAY_FIRST "SELECT CASE MONTH(CAST('2006-05-01' AS datetime)) WHEN 5 THEN 0 ELSE 1 END"

/* One session's state. */
typedef struct {
    bool is_day_first; /* the answer to TSQL_IS_DAY_FIRST at log-in */
    bool is_switched;  /* to year, month, day */
} TsqlDateOrder;

/* Sets `sql` to what must run before the statement, or to NULL, and updates `order` as if it had run. Fails
 * if no one order reads all of the statement's dates correctly. */
bool tsql_choose_date_order(TsqlDateOrder *order, const Statement *statement, const char **sql,
                            GError **error);
