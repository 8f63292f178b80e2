/* Finds the SQL for a table's details. */
#pragma once

#include "driver/details/details.h"
#include "sql/dialect.h"

/* NULL for a dialect whose driver answers CATALOG_DETAILS itself, or sets Connection.details. */
const DetailsSql *details_sql_of(DialectId dialect);

/* For Connection.details, where the dialect alone does not decide. */
extern const DetailsSql mariadb_details, duckdb_details;
