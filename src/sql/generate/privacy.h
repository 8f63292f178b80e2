/* What hiding and masking must know of a dialect: how to ask its catalog about names, and how to spell the
 * subquery that stands in for a protected table. The tables are constant. */
#pragma once

#include "sql/grammar.h"
#include "sql/shield.h"

/* Each row of `tables_sql` and `functions_sql` is one fact. */
typedef enum {
    FACTS_KIND,
    FACTS_DATABASE,
    FACTS_TABLE,
    FACTS_NAME,
    FACTS_TEXT,
    FACTS_FLAGS,
    FACTS_FORM,
    FACTS_POSITION,
} FactsColumn;

/* NAME is one of the kinds below. The flags are `b` if its bare name finds it, and `i` if letter case is
 * ignored. */
#define FACT_RELATION "relation"
#define FACT_DEFINITION "definition" /* TEXT is the query of a view, a copy or a proxy */
#define FACT_BOUNDS "bounds"         /* TEXT is the condition that a partition's rows meet */
/* TEXT is what computes it, or a CREATE TABLE that says so. FORM turns `{}` into a value whose text is the
 * same whenever the engine finds two equal. The flag `h` keeps it out of `SELECT *`, and `k` says that the
 * rows are stored in its order. */
#define FACT_COLUMN "column"
#define FACT_UNGRANTED "ungranted" /* NAME is a column that the login may not read, though a view may */
/* Rows are stored in the order of the columns in the SQL of TEXT, or apart by them. NULL stands for any. */
#define FACT_STORAGE "storage"
#define FACT_INDEX "index"       /* likewise, of the rows that are read through the index NAME */
#define FACT_RELATIVE "relative" /* the table TEXT of the database NAME has some of the same rows */
/* NAME may read more than its arguments. The flag `d` says that it can be called after a dot, with no
 * brackets, and `a` that it can be called by its name alone. */
#define FACT_FUNCTION "function"
#define FACT_UNFIT "unfit" /* TEXT says why rules cannot hold on this server */

#define RELATION_TABLE "table"
#define RELATION_VIEW "view"
#define RELATION_COPY "copy"   /* holds rows that its definition once gave */
#define RELATION_PROXY "proxy" /* passes on the rows of the one table in its definition */
#define RELATION_SYSTEM "system"
#define RELATION_SERIES "series"   /* of known values, whose pseudonyms would let guesses be tested */
#define RELATION_FOREIGN "foreign" /* the catalog does not say where its rows come from */

typedef struct {
    /* `{tables}`, `{functions}` and `{databases}` are lists of strings. They may tell of more than was asked,
     * and can be joined by UNION ALL. */
    const char *tables_sql, *functions_sql;
    bool omits_ungranted; /* the catalog has no FACT_UNGRANTED, so any name may be such a column */

    /* Reading statements. Lists of words are as in lex/words.h. */
    const char *table_functions; /* that may stand in FROM; NULL leaves that to FACT_FUNCTION */
    const char *made_up_tables;  /* a pattern of those that hold no data, and that the catalog lacks */
    const char *table_prefixes;  /* reserved words that may come before a table */
    const char *row_ids;         /* columns that a subquery lacks, and that the engine would take for NULL */
    const char *naming_types;    /* set if a table is a type too: the types that turn numbers into names */
    const char *naming_phrases;  /* others that tell whether a table exists */
    bool has_table_operands;     /* `x IN table` */
    bool is_loose;               /* no word is reserved, and an operand or a string may name a table */
    bool calls_tables;           /* `table(arguments)` reads the table */
    bool calls_fields;           /* `row.name` may call a function */
    bool has_stored_functions;   /* which alone have qualified names, or quoted ones in a view */

    /* Writing them. */
    const char *text_type;
    const char *mask;         /* of `{}` */
    const char *as_text;      /* likewise, of the same type */
    bool mask_loses_null;     /* so that must be tested first */
    const char *is_pseudonym; /* tests `{}` */
    Wrapper rows;             /* makes a table of a query, in a scope that the caller's names cannot enter */
    bool names_view_columns;  /* WITH takes a list of columns */
    char *(*write_form)(const char *fact); /* if the FORM of FACT_COLUMN is only what that is made from */

    /* Keeping rows from coming in the order of protected values. An index is kept out of the plan in the
     * first of these three ways that is set. */
    struct {
        Wrapper ignoring_indexes; /* around a list of them */
        const char *unindexed;    /* `{}`, in a form that no index matches */
        const char *fence;        /* ends a subquery, so that no condition enters it and its order is kept */
        Wrapper by;               /* around a list of `key`: an order in which only equal rows tie */
        const char *key;          /* of `{}` */
        bool sorts_for_joins;     /* a join may build an index of all the stored columns that it needs */
    } order;

    /* Where the part of an error begins that may quote the key or a stored value. */
    const char *const *telling_words;
    const char *guess; /* a pattern of the part that offers the name of another table */

    /* Optional: what makes a query give the engine's own account of it. */
    struct {
        const char *command;
        const char *database, *table, *alias; /* if that is JSON: the members of a step that reads a table */
        /* If it is a syntax tree, which any statement has: a pattern of each table outside the projections.
         * Its groups are the database, the name and the table function. */
        const char *pattern;
    } plan;

    /* Optional, for a source with no rules: the relations of statistics, and a query that has a row while
     * they show the login samples of stored credentials. */
    struct {
        const char *relations, *sql;
    } samples;
} PrivacyDialect;

/* NULL if rules cannot be kept in the dialect. */
const PrivacyDialect *privacy_dialect_of(DialectId id);
