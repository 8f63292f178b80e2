/* Writes the SQL that profiles a table's columns from a bounded sample of its rows. No state: any thread may
 * call these, and the caller frees the text. */
#pragma once

#include "sql/generate/sample.h"

/* What a column's type lets the engine do with it. Each asks less than the one before. */
typedef enum {
    PROFILE_ORDERED,   /* values, distinct values, least, greatest */
    PROFILE_UNORDERED, /* values, distinct values */
    PROFILE_AS_TEXT,   /* the same, of its text */
    PROFILE_OPAQUE,    /* values */
} ProfileDepth;

/* What rowtap fetches of a column, to count it itself. */
typedef enum {
    FETCHING_NONE,
    FETCHING_WHOLE,
    FETCHING_START,
    FETCHING_TYPE, /* no values, but the type beneath a domain */
} Fetching;

#define PROFILE_START_LENGTH 65536 /* characters */
#define PROFILE_SHORT_BYTES 256

typedef struct {
    const char *name;
    ProfileDepth depth;
    Fetching fetching;
    bool is_unreadable; /* its values are not shown: they would tell a reader nothing, or too much */
    bool has_counts, has_range, has_common_values; /* already, so that the engine is not asked for them */
    bool is_short;                                 /* no value in the sample has over PROFILE_SHORT_BYTES */
} ProfiledColumn;

/* The most that is worth asking of a column, by its type as the catalog spells it. Both may be NULL. */
ProfiledColumn profile_plan_column(Dialect dialect, const char *name, const char *type);

/* Whether the type matches the pattern, in any letter case. Both may be NULL. */
bool profile_is_type(const char *type, const char *pattern);

/* Whether 'a ' always differs from 'a'. */
bool profile_counts_closing_blanks(Dialect dialect);

/* What profile_summary_sql gives for a column: the counts, and then the range. */
size_t profile_figure_count(const ProfiledColumn *column);
bool profile_wants_range(const ProfiledColumn *column);

/* Gives the sample's rows, with those of the columns that are to be fetched. There must be one. */
char *profile_rows_sql(const TableSample *sample, const ProfiledColumn *columns, size_t count);

/* Gives no rows, but its columns have the types beneath any domains. NULL if none can be a domain. */
char *profile_base_types_sql(const TableSample *sample, const ProfiledColumn *columns, size_t count);

/* Gives one row: the number of rows in the sample, then each column's figures. `count` may be 0. */
char *profile_summary_sql(const TableSample *sample, const ProfiledColumn *columns, size_t count);

/* The most common values that are not NULL, with their counts. Not for PROFILE_OPAQUE. */
char *profile_common_values_sql(const TableSample *sample, const ProfiledColumn *column, unsigned most);

typedef struct {
    const TableSample *sample;
    const ProfiledColumn *columns;
    size_t figured;       /* the columns to summarise, from the first on; may be 0 */
    const size_t *chosen; /* the indexes of those whose common values are wanted; at least one */
    size_t chosen_count;
    unsigned most;
    bool looks_further; /* the summary ends with the size of a sample of one more row */
} JoinedProfile;

/* The two above in one query, where the dialect can: `most` rows, of which the first begins with the summary.
 * Then each has a value and a count for each chosen column. The count is NULL or 0 past a column's last
 * value. */
bool profile_can_join(Dialect dialect);
char *profile_joined_sql(const JoinedProfile *joined);
