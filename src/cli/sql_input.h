/* Reads the SQL that a command was given, as its operand or through flags. */
#pragma once

#include "cli/command.h"

extern const GOptionEntry sql_input_flags[];

/* The run_sql arguments that say what to run: `query`, `inputs`, and `params` and `source` if given. */
json_t *sql_input_arguments(const CommandCall *call, GError **error);
