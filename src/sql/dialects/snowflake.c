/* Says how Snowflake's SQL is lexed, and what is refused in it. */
#include "sql/dialects/grammars.h"

static const Rule rules[] = {
    {RULE_KEYWORD, REASON_WRITES, "into"},
    {RULE_CALL_OR_FIELD, REASON_WRITES, "nextval getnextval"},
    {RULE_PHRASE, REASON_LOCKS, "for update"},
    {RULE_PHRASE, REASON_STATEMENT, "- > > _, - > > ("},
    /* Procedures and functions of one statement, and the methods of models and other classes. */
    {RULE_PHRASE, REASON_RUNS_TEXT, "as procedure|function (, call _ (|., ! _ ("},
    {RULE_CALL, REASON_RUNS_TEXT, "identifier to_query"},
    {RULE_CALL, REASON_SETTINGS, "setvariable"},
    {RULE_NAME, REASON_ADMINISTERS, "system$*"},
    {RULE_PHRASE, REASON_FILES, "@"},
    {RULE_CALL, REASON_FILES,
     "get_presigned_url build_scoped_file_url build_stage_file_url get_stage_location get_absolute_path "
     "get_relative_path infer_schema directory to_file try_to_file"},
    /* Cortex. Its functions need no qualifier when its schema is the session's. */
    {RULE_QUALIFIED_CALL, REASON_HOSTS, "cortex.*"},
    {RULE_CALL, REASON_HOSTS,
     "ai_* complete try_complete classify_text embed_text_* entity_sentiment extract_answer finetune "
     "parse_document search_preview sentiment summarize summarize_agg agent_run data_agent_run"},
    {0},
};

const Grammar snowflake_grammar = {
    .syntax =
        SYNTAX_BACKSLASH_STRINGS | SYNTAX_DOUBLE_DOLLARS | SYNTAX_SLASH_COMMENTS | SYNTAX_QUESTION_MARKS,
    .word_symbols = "$",
    .name_quotes = "\"\"",
    .fold = g_ascii_toupper,
    .reserved = "account asof connect connection current database following gscluster ilike increment issue "
                "lateral match_condition minus of organization qualify regexp revoke rlike row rows sample "
                "schema start tablesample trigger try_cast view whenever",
    .has_catalogs = true,
    .typed[PARAMETER_REAL] = {"CAST(", " AS DOUBLE)"},
    .long_numbers = {38, 37, grammar_append_decimal_type},
    .any_takes_list = true,
    .queries = "select with",
    .reports = "show, describe, desc",
    .explainers = "explain",
    .rules = rules,
    .has_stages = true,
    .wrapped_functions = "flatten generator split_to_table strtok_split_to_table explain_json "
                         "get_query_operator_stats result_scan information_schema.*",
};
