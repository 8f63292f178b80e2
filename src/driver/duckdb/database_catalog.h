/* The catalog of a DuckDB database, whose schemas are what the tools call databases. */
#pragma once

#include "driver/details/dialects.h"

extern const Catalog duck_database_catalog;
