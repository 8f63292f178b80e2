/* This file knows the columns of EXPLAIN, of which MySQL has two more than MariaDB. */
#include "driver/mysql/bulk/explain.h"

enum {
    PLAN_SELECT = 0,
    PLAN_ACCESS = 3,
    PLAN_KEY = 5,
    PLAN_ROWS = 8,
};

static const char *read_cell(const Rows *plan, size_t row, size_t column, bool is_mariadb) {
    return rows_text(plan, row, column + (!is_mariadb && column >= PLAN_ACCESS)) ?: "";
}

/* The tables of one SELECT are joined, so their rows multiply. */
uint64_t explain_count_rows(const Rows *plan, bool is_mariadb) {
    double most = 0, joined = 1;
    for (size_t row = 0; row < rows_count(plan); row++) {
        if (row && g_strcmp0(rows_text(plan, row, PLAN_SELECT), rows_text(plan, row - 1, PLAN_SELECT)) != 0)
            joined = 1;
        joined *= MAX(g_ascii_strtod(read_cell(plan, row, PLAN_ROWS, is_mariadb), NULL), 1);
        most = MAX(most, joined);
    }
    return (uint64_t)MIN(most, 1e12);
}

bool explain_is_full_scan(const Rows *plan, bool is_mariadb) {
    static const char *const harmless[] = {"", "Using where", "Using index", "Using where; Using index",
                                           NULL};
    if (rows_count(plan) != 1 || !g_strv_contains(harmless, rows_text(plan, 0, rows_width(plan) - 1) ?: ""))
        return false;
    const char *access = read_cell(plan, 0, PLAN_ACCESS, is_mariadb);
    return g_str_equal(access, "ALL") ||
           (g_str_equal(access, "index") && g_str_equal(read_cell(plan, 0, PLAN_KEY, is_mariadb), "PRIMARY"));
}
