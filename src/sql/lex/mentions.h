/* Lists every name in a statement, with whether it could be read as a table. tables.h gives the likeliest
 * reading of any text. This gives the most wary one, and fails where it cannot follow. No state. */
#pragma once

#include "sql/generate/privacy.h"
#include "sql/statement.h"

typedef enum {
    PLACE_OTHER,    /* no engine of the dialect reads a table here */
    PLACE_DOUBTFUL, /* probably a column */
    PLACE_TABLE,
} MentionPlace;

typedef struct {
    size_t start, end;
} MentionSpan;

/* A dotted name. */
typedef struct {
    GStrv parts; /* unquoted, and folded as the engine would */
    guint count;
    MentionPlace place;
    MentionSpan span;
    size_t part_starts[2]; /* of the last part, and of the one before it */
    bool is_called, follows_dot, is_string, is_alias;
    bool may_be_type;  /* in a dialect where each table has one */
    bool has_star;     /* `.*` follows */
    bool is_with_part; /* it defines one */

    /* Of a table. */
    size_t lead_start; /* of the ONLY or TABLE before it, or else its own */
    bool is_only;
    bool is_query;       /* `TABLE name` */
    bool is_operand;     /* `IN name` */
    char *alias;         /* or NULL */
    MentionSpan reading; /* FINAL, or a plain TABLESAMPLE; may be empty */
    bool is_sampled;
    bool has_options; /* any other clause that only a stored table can have */
} Mention;

typedef struct {
    GArray *all;        /* of Mention, in order */
    bool has_star;      /* somewhere, a column may be read that has no mention */
    guint source_count; /* of tables and subqueries, and one for the statement itself */
} Mentions;

/* Fails with ERROR_REFUSED. */
bool mentions_read(Mentions *mentions, const Statement *statement, const PrivacyDialect *privacy,
                   GError **error);
void mentions_clear(Mentions *mentions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mentions, mentions_clear)

static inline const char *mention_name(const Mention *mention) {
    return mention->parts[mention->count - 1];
}

static inline const char *mention_qualifier(const Mention *mention) {
    return mention->count > 1 ? mention->parts[mention->count - 2] : NULL;
}

/* Always false. `what` completes "…, so". */
bool mentions_refuse(const Statement *statement, size_t offset, GError **error, const char *what, ...)
    G_GNUC_PRINTF(4, 5);
