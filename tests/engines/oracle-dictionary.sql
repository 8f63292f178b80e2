-- The parts of Oracle's data dictionary that the catalog reads, as PostgreSQL views with the same columns.
CREATE FUNCTION sys_context(text, text) RETURNS text AS $$SELECT 'HR'$$ LANGUAGE sql;
CREATE VIEW dual (dummy) AS VALUES ('X');
CREATE TABLE nls_database_parameters (parameter, value) AS VALUES ('NLS_CHARACTERSET', 'WE8MSWIN1252');
CREATE VIEW all_users (username, oracle_maintained) AS VALUES ('HR', 'N'), ('SYS', 'Y');
CREATE VIEW all_tables (owner, table_name, num_rows, dropped, nested, secondary, iot_type) AS
  VALUES ('HR', 'STAFF', 7, NULL, 'NO', 'N', NULL), ('HR', 'BIN$1', 1, 'YES', 'NO', 'N', NULL),
         ('HR', 'SYS_IOT_OVER_1', 1, 'NO', 'NO', 'N', 'IOT_OVERFLOW'), ('SYS', 'OTHER', 1, 'NO', 'NO', 'N', NULL);
CREATE VIEW all_views (owner, view_name, text_vc, text_length) AS VALUES ('HR', 'NAMES', 'SELECT 1 FROM dual', 18);
CREATE VIEW all_mviews (owner, mview_name) AS VALUES ('SYS', 'OTHER');
CREATE VIEW all_tab_comments (owner, table_name, comments) AS VALUES ('HR', 'STAFF', 'People');
CREATE VIEW all_col_comments (owner, table_name, column_name, comments) AS VALUES ('HR', 'STAFF', 'ID', 'Badge');
CREATE VIEW all_tab_columns (owner, table_name, column_id, column_name, data_type, data_length, char_length,
                             data_precision, data_scale, nullable, data_default) AS
  VALUES ('HR', 'STAFF', 2, 'BOSS', 'NUMBER', 22, 0, NULL, NULL, 'Y', '1'),
         ('HR', 'STAFF', 1, 'ID', 'NUMBER', 22, 0, 6, 0, 'N', NULL);
CREATE VIEW all_constraints (owner, table_name, constraint_name, constraint_type, r_owner, r_constraint_name,
                             search_condition_vc, status) AS
  VALUES ('HR', 'STAFF', 'PK', 'P', NULL, NULL, NULL, 'ENABLED'), ('HR', 'STAFF', 'FK', 'R', 'HR', 'PK', NULL, 'ENABLED'),
         ('HR', 'STAFF', 'SYS_C1', 'C', NULL, NULL, '"ID" IS NOT NULL', 'ENABLED'),
         ('HR', 'STAFF', 'CK', 'C', NULL, NULL, 'id > 0', 'ENABLED'),
         ('HR', 'STAFF', 'OFF', 'C', NULL, NULL, 'id > 9', 'DISABLED');
CREATE VIEW all_cons_columns (owner, table_name, constraint_name, column_name, position) AS
  VALUES ('HR', 'STAFF', 'PK', 'ID', 1), ('HR', 'STAFF', 'FK', 'BOSS', 1);
CREATE VIEW all_indexes (owner, index_name, table_owner, table_name, index_type, uniqueness) AS
  VALUES ('HR', 'PK', 'HR', 'STAFF', 'NORMAL', 'UNIQUE');
CREATE VIEW all_ind_columns (index_owner, index_name, column_name, column_position, descend) AS
  VALUES ('HR', 'PK', 'ID', 1, 'ASC');
CREATE VIEW all_part_tables (owner, table_name, partitioning_type) AS VALUES ('HR', 'STAFF', 'HASH');
CREATE VIEW all_part_key_columns (owner, name, object_type, column_name, column_position) AS
  VALUES ('HR', 'STAFF', 'TABLE', 'ID', 1);
CREATE VIEW all_tab_partitions (table_owner, table_name, partition_name, partition_position, high_value) AS
  VALUES ('HR', 'STAFF', 'LATE', 2, NULL::text), ('HR', 'STAFF', 'SOON', 1, NULL);
