/* The commands that look at a source's tables. Each calls a tool, and prints its result for a person. */
#include "cli/call_arguments.h"
#include "cli/command.h"
#include "cli/report.h"
#include "data/json_value.h"
#include "service/direct.h"

static char *source, *database, *format_name, *where;
static GStrv names;

#define COMMON_FLAGS \
    {"source", 's', 0, G_OPTION_ARG_FILENAME, &source, "The source to ask, if not the first", "NAME"}, \
        {"database", 'd', 0, G_OPTION_ARG_FILENAME, &database, "The database or schema to look in", "NAME"}, \
    { \
        "format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "table or markdown", "NAME" \
    }

/* The tool, and its arguments that take the operand and the repeatable flag. */
typedef struct {
    const char *tool, *operand, *names;
    const char *if_no_operand; /* the error; NULL if it is optional */
} ToolUse;

static bool add_flags(json_t *arguments, const CommandCall *call, const ToolUse *use, GError **error) {
    return call_arguments_add(arguments, use->operand, call->operand, error) &&
           call_arguments_add_list(arguments, use->names, names, error) &&
           call_arguments_add(arguments, "database", database, error) &&
           call_arguments_add(arguments, "where", where, error) &&
           call_arguments_add(arguments, "source", call->settings->sources->len > 1 ? source : NULL, error);
}

static json_t *find_output_schema(json_t *tools, const char *name) {
    for (size_t i = 0; i < json_array_size(tools); i++)
        if (g_str_equal(json_value_string(json_array_get(tools, i), "name"), name))
            return json_object_get(json_array_get(tools, i), "outputSchema");
    return NULL;
}

static bool use_tool(const CommandCall *call, const ToolUse *use, GError **error) {
    bool is_markdown = format_name && g_ascii_strcasecmp(format_name, "markdown") == 0;
    if (format_name && !is_markdown && g_ascii_strcasecmp(format_name, "table") != 0)
        return error_set(error, ERROR_INVALID, "--format must be table or markdown.");
    if (!call->operand && use->if_no_operand)
        return error_set(error, ERROR_INVALID, "%s", use->if_no_operand);
    json_auto_t *arguments = json_object();
    if (!add_flags(arguments, call, use, error) || !service_source(call->service, source, error))
        return false;

    g_auto(ToolResult) result = {0};
    if (!service_call_for_person(call->service, (Call){.cancel = call->cancel}, use->tool, arguments, &result,
                                 error))
        return false;
    TableForm style = is_markdown ? TABLE_MARKDOWN : TABLE_WRAPPED;
    if (!result.structured.length) {
        report_print_text(buffer_string(&result.text), style);
        return true;
    }
    json_auto_t *tools = service_list_tools(call->service, &CALLER_PERSON);
    json_error_t fault;
    json_auto_t *members =
        json_number_load(result.structured.data, result.structured.length, JSON_ALLOW_NUL, &fault);
    if (!members)
        return error_set(error, ERROR_LIMIT, "The result cannot be shown: %s.", json_value_fault(&fault));
    report_print(members, find_output_schema(tools, use->tool), style);
    return true;
}

static bool run_schema(const CommandCall *call, GError **error) {
    return use_tool(call, &(ToolUse){"search_schema", .operand = "words"}, error);
}

static bool run_describe(const CommandCall *call, GError **error) {
    return use_tool(call, &(ToolUse){"describe_table", "table", NULL, "Name the table."}, error);
}

static bool run_profile(const CommandCall *call, GError **error) {
    return use_tool(call, &(ToolUse){"profile_table", "table", "columns", "Name the table."}, error);
}

static bool run_find(const CommandCall *call, GError **error) {
    return use_tool(call, &(ToolUse){"find_value", "value", "tables", "Give the value to find."}, error);
}

const Command command_schema = {
    .name = "schema",
    .operand = "[WORDS]",
    .summary = "Show the tables that match some words, or all, with their columns and joins.",
    .flags = (const GOptionEntry[]){COMMON_FLAGS, {0}},
    .takes_words = true,
    .run = run_schema,
};

const Command command_describe = {
    .name = "describe",
    .operand = "TABLE",
    .summary = "Show a table's columns, keys and indexes.",
    .flags = (const GOptionEntry[]){COMMON_FLAGS, {0}},
    .run = run_describe,
};

const Command command_profile = {
    .name = "profile",
    .operand = "TABLE",
    .summary = "Show each column's nulls, range and most common values.",
    .flags =
        (const GOptionEntry[]){
            COMMON_FLAGS,
            {"column", 'c', 0, G_OPTION_ARG_FILENAME_ARRAY, &names, "Only this column; may be repeated",
             "NAME"},
            {"where", 0, 0, G_OPTION_ARG_FILENAME, &where, "Only the rows that meet this condition", "SQL"},
            {0},
        },
    .run = run_profile,
};

const Command command_find = {
    .name = "find",
    .operand = "VALUE",
    .summary = "Show which columns hold a value, and how it is spelled there.",
    .flags =
        (const GOptionEntry[]){
            COMMON_FLAGS,
            {"table", 't', 0, G_OPTION_ARG_FILENAME_ARRAY, &names, "Only this table; may be repeated",
             "NAME"},
            {0},
        },
    .takes_words = true,
    .run = run_find,
};
