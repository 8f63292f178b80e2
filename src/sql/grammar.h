/* Describes a dialect: how it is lexed, how it binds values and what is refused in it. The tables are
 * constant, and live in dialects/. Lists of words are written as lex/words.h describes. */
#pragma once

#include "sql/dialect.h"
#include "sql/parameter.h"
#include "sql/syntax.h"

typedef enum {
    RULE_CALL,           /* a name, quoted or not, that is called */
    RULE_CALL_OR_FIELD,  /* the same, or after a dot, where `(x).f` means `f(x)` */
    RULE_QUALIFIED_CALL, /* a call of `schema.name` */
    RULE_NAME,           /* a name, quoted or not, anywhere */
    RULE_OWN_TABLE,      /* a table of the grammar's `own_database` */
    RULE_KEYWORD,        /* a bare word anywhere */
    RULE_OUTER_KEYWORD,  /* a bare word outside all brackets */
    RULE_PHRASE,
    RULE_SETTING, /* a name in a SETTINGS clause */
} RuleKind;

typedef struct {
    RuleKind kind;
    const char *reason; /* completes "X is refused because it …" */
    const char *words;
} Rule;

#define REASON_WRITES "changes data"
#define REASON_FILES "reads or writes files on the server"
#define REASON_HOSTS "reaches outside the database"
#define REASON_LOCKS "takes or releases locks"
#define REASON_RUNS_TEXT "runs code that cannot be checked beforehand"
#define REASON_SETTINGS "changes settings or the state of the session"
#define REASON_ADMINISTERS "acts on the server or on other sessions"
#define REASON_CREDENTIALS "shows the server's stored credentials"
#define REASON_STATEMENT "begins another statement, and only one reading statement is run"

typedef struct {
    const char *before, *after;
} Wrapper;

/* How a dialect binds a number that neither a 64-bit integer nor a double holds. */
typedef struct {
    unsigned digits, places; /* the most that it binds exactly, in all and after the point */
    /* Optional: writes what follows the placeholder, where that depends on the number. */
    void (*append_type)(GString *sql, const char *number, size_t places);
} LongNumbers;

typedef struct {
    Syntax syntax;
    const char *word_symbols; /* what may continue a word, beside letters, digits and `_` */
    const char *name_quotes;  /* the opening and the closing one that we write */
    char (*fold)(char);       /* what the engine does to a bare name, if its case then counts */
    const char *reserved;     /* likely names that need quotes, beside grammar_reserved */
    bool has_catalogs;        /* a database is `catalog.schema`, which is two names */
    const char *batch_end;    /* what closes a script when it is alone on a line, or NULL */

    const char *placeholder; /* what precedes a placeholder's number; NULL for `?` */
    /* What gives a placeholder its type, by ParameterKind, and where that depends on more. */
    Wrapper typed[PARAMETER_TEXT + 1], small_integer, tested_text;
    LongNumbers long_numbers; /* zeroed if they are refused */
    bool any_takes_list;      /* `= ANY (1, 2)` is valid */

    const char *queries;         /* words that begin a query */
    const char *reports;         /* phrases that begin another reading statement */
    const char *explainers;      /* phrases whose first word takes options and a statement */
    bool explains_tables;        /* or a table, in place of the statement */
    bool has_scalar_with;        /* WITH holds expressions, in which a verb may be a column */
    bool has_array_join;         /* and WITH FILL FROM; no table follows either */
    const char *pragmas;         /* those that only read when they have no argument */
    const char *pragmas_of_name; /* those that only read, even with one */

    const Rule *rules;             /* ends with NULL `words` */
    const char *own_database;      /* where the engine keeps tables with everyday names, such as `user` */
    const char *after_from;        /* words that end a FROM clause, beside those that all dialects reserve */
    const char *table_functions;   /* if set, all others are refused, as are tables named like files */
    const char *wrapped_functions; /* if set, all others are refused in `TABLE(…)` and after LATERAL */
    bool has_stages;               /* a string or a bound value in a table's place names files */
    /* If set, tables may be files, which these functions read too. The driver then checks each file. */
    const char *file_readers;
    /* If set, words that begin a statement and take a table or a query. FROM can then begin any query. */
    const char *table_verbs;
    const char *appliers;      /* functions whose first argument may be the name of a function to call */
    const char *applying_word; /* what calls the function whose name follows, in brackets or not */
    const char *formatter;     /* a scalar function that shares its name with a refused table function */
    unsigned most_name_parts;  /* if set, a longer table name is on another server */

    /* The engine's codes, and ODBC's, for a table or column that may not be read, and for a wrong
     * enum label. */
    const char *denial_codes, *label_codes;
} Grammar;

const Grammar *grammar_of(DialectId id);

/* The dialect's Syntax under its session's modes. */
Syntax grammar_syntax(Dialect dialect);

/* Words that begin a statement of any kind in some dialect. */
extern const char grammar_verbs[];

/* Words that most dialects reserve. */
extern const char grammar_reserved[];
