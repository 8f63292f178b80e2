/* The grammars of PostgreSQL and Redshift, for the lexer and the read-only guard. The rules list the
 * functions, built in or from contributed extensions, that a read-only transaction does not stop.
 * tests/e2e/read-only.test.mjs compares them with the server's catalog. */
#include "sql/dialects/grammars.h"

static const Rule rules[] = {
    {RULE_KEYWORD, REASON_WRITES, "into"},
    {RULE_PHRASE, REASON_LOCKS, "for update, for no key update"},
    {RULE_CALL_OR_FIELD, REASON_FILES,
     "pg_read_file pg_read_file_old pg_read_binary_file pg_stat_file pg_ls_* pg_current_logfile lo_import "
     "lo_export pg_file_write pg_file_rename pg_file_unlink pg_file_sync pg_file_read pg_file_length "
     "pg_logdir_ls pg_show_all_file_settings pg_get_wal_record* pg_get_wal_stats* pg_get_wal_block_info "
     "pg_available_wal_summaries pg_wal_summary_contents "
     "autoprewarm_*"},
    {RULE_NAME, REASON_FILES, "pg_file_settings pg_hba_file_rules pg_ident_file_mappings"},
    {RULE_CALL_OR_FIELD, REASON_HOSTS,
     "dblink dblink_connect dblink_connect_u dblink_exec postgres_fdw_disconnect*"},
    {RULE_CALL, REASON_HOSTS,
     "dblink_* http http_get http_post http_put http_patch http_delete http_head query_export_to_s3 "
     "table_import_from_s3"},
    {RULE_QUALIFIED_CALL, REASON_HOSTS, "aws_lambda.invoke"},
    {RULE_CALL_OR_FIELD, REASON_LOCKS, "pg_advisory_* pg_try_advisory_*"},
    {RULE_CALL_OR_FIELD, REASON_RUNS_TEXT,
     "query_to_xml* cursor_to_xml* ts_stat crosstab crosstab2 crosstab3 crosstab4 pg_background_launch"},
    {RULE_CALL, REASON_RUNS_TEXT,
     "ts_rewrite connectby xpath_table table_to_xml* schema_to_xml* database_to_xml*"},
    {RULE_CALL_OR_FIELD, REASON_SETTINGS, "set_config setseed set_limit isn_weak"},
    {RULE_CALL, REASON_WRITES, "nextval setval lowrite lo_put lo_from_bytea lo_truncate lo_truncate64"},
    {RULE_CALL_OR_FIELD, REASON_WRITES,
     "lo_creat lo_create lo_unlink brin_summarize_* brin_desummarize_range gin_clean_pending_list "
     "pg_import_system_collations pg_nextoid pg_extension_config_dump binary_upgrade_* heap_force_* "
     "pg_truncate_visibility_map pg_restore_* pg_clear_*"},
    {RULE_CALL_OR_FIELD, REASON_ADMINISTERS,
     "pg_terminate_backend pg_cancel_backend pg_reload_conf pg_rotate_logfile* pg_logfile_rotate pg_promote "
     "pg_notify pg_switch_wal pg_switch_xlog pg_backup_start pg_backup_stop pg_start_backup pg_stop_backup "
     "pg_create_* pg_copy_* pg_drop_replication_slot pg_replication_slot_advance pg_sync_replication_slots "
     "pg_logical_* pg_replication_origin_create pg_replication_origin_drop pg_replication_origin_advance "
     "pg_replication_origin_session_* pg_replication_origin_xact_* pg_wal_replay_pause pg_wal_replay_resume "
     "pg_xlog_replay_* pg_stat_reset* pg_stat_statements_reset pg_log_backend_memory_contexts "
     "pg_log_standby_snapshot pg_stop_making_pinned_objects pg_buffercache_evict* pg_prewarm "
     "change_query_priority change_session_priority change_user_priority reboot_cluster"},
    /* The numbers are those of the same catalogs, and of pg_statistic, whose long values lie apart. */
    {RULE_NAME, REASON_CREDENTIALS,
     "pg_authid pg_shadow pg_user_mapping pg_user_mappings _pg_user_mappings user_mapping_options "
     "pg_subscription pg_toast_1260 pg_toast_1418 pg_toast_2619 pg_toast_6100"},
    {0},
};

#define RESERVED \
    "analyse analyze asymmetric authorization binary collation concurrently current_catalog " \
    "current_schema deferrable do freeze ilike initially isnull lateral notnull only overlaps " \
    "placing returning similar symmetric system_user tablesample variadic verbose"

/* Text stays untyped, as a literal is, so that it can meet a date or an enum. Backslashes are escapes only
 * under SQL_MODE_FLIP_BACKSLASH, which is for any server that does not report standard_conforming_strings. */
#define SHARED \
    .syntax = SYNTAX_ESCAPE_STRINGS | SYNTAX_DOLLAR_STRINGS | SYNTAX_DOLLAR_NUMBERS | \
              SYNTAX_NESTED_COMMENTS | SYNTAX_WIDE_WORDS | SYNTAX_SLICES | SYNTAX_ANY_LABEL, \
    .word_symbols = "$", .name_quotes = "\"\"", .placeholder = "$", \
    .typed[PARAMETER_BOOLEAN] = {"CAST(", " AS boolean)"}, \
    .typed[PARAMETER_INTEGER] = {"CAST(", " AS bigint)"}, .small_integer = {"CAST(", " AS integer)"}, \
    .tested_text = {"CAST(", " AS text)"}, .fold = g_ascii_tolower, .queries = "select with values table", \
    .reports = "show", .explainers = "explain", .rules = rules, .denial_codes = "42501", \
    .label_codes = "22p02"

const Grammar postgres_grammar = {SHARED, .reserved = RESERVED,
                                  .typed[PARAMETER_REAL] = {"CAST(", " AS numeric)"},
                                  .long_numbers = {.digits = 1000, .places = 1000}};

const Grammar redshift_grammar = {
    SHARED,
    .reserved = RESERVED
    " aes128 aes256 allowoverwrite az64 backup blanksasnull bytedict bzip2 connect credentials "
    "current_user_id deflate defrag delta delta32k disable emptyasnull enable encode encrypt "
    "encryption explicit globaldict256 globaldict64k gzip identity ignore interval language lun "
    "luns lzo lzop minus mostly16 mostly32 mostly8 new nulls off offline oid old open parallel "
    "partition percent permissions pivot raw readratio recover rejectlog resort respect restore "
    "snapshot start sysdate system tag tdes text255 text32k timestamp top truncatecolumns unnest "
    "unpivot wallet without",
    /* Here a numeric with no scale would round to a whole number. */
    .typed[PARAMETER_REAL] = {"CAST(", " AS double precision)"},
};
