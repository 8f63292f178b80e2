/* What the catalog says, just now, of the tables and functions that one statement or one listing names. It is
 * never kept for another, so a new column or view counts at once. For one thread. */
#pragma once

#include "driver/driver.h"
#include "source/privacy/rules.h"
#include "sql/generate/privacy.h"

typedef struct {
    const char *name;
    const char *expression, *form; /* as in FACT_COLUMN; may be NULL */
    long position;
    bool is_implicit; /* `SELECT *` leaves it out */
    bool orders_storage;
    Protection protection;
    bool is_pseudonym, is_lost; /* a view's column that is named like a masked, or a hidden, one beneath it */
} RelationColumn;

typedef enum {
    STANDING_UNJUDGED,
    STANDING_BEING_JUDGED,
    STANDING_OPEN,      /* nothing in it is protected */
    STANDING_PROJECTED, /* a subquery must take its place */
    STANDING_REFUSED,
    STANDING_HIDDEN,
} Standing;

typedef struct {
    const char *database, *table;
} TableName;

/* An order in which rows may come. */
typedef struct {
    const char *index; /* NULL for that of the storage */
    const char *sql;   /* names its columns; NULL if they are unknown */
} RelationOrder;

typedef struct {
    const char *database, *name, *kind;
    const char *definition, *bounds; /* may be NULL */
    bool is_found_bare, ignores_case;
    GArray *columns;      /* of RelationColumn, in order */
    GPtrArray *ungranted; /* the names of the others, where the catalog tells */
    GArray *orders;       /* of RelationOrder */
    GArray *relatives;    /* of TableName */

    /* vetting.h sets the rest. */
    Standing standing;
    char *refusal;     /* completes "it …" */
    char *query;       /* a view's, if it had to be rewritten */
    bool reads_masked; /* that query does */
    /* The Protection of each protected column, of its own or of what it reads, by rules_fold's name. */
    GHashTable *protected_names;
} Relation;

typedef struct {
    bool is_table;  /* or else a function */
    char *database; /* may be NULL */
    char *name;
    bool ends_question;
} WantedName;

typedef struct Inventory {
    const Driver *driver;
    Connection *connection;
    Query query; /* with no statement */
    const PrivacyRules *rules;
    const PrivacyDialect *privacy;
    Dialect dialect;
    unsigned depth; /* of the views that are being judged */

    GPtrArray *answers;    /* of Rows, which own all the names */
    GHashTable *relations; /* a folded name to a GPtrArray of Relation */
    GHashTable *functions; /* a folded name to the flags of FACT_FUNCTION */
    GPtrArray *wanted;     /* of WantedName, in order */
    guint first_unasked;   /* of those */
    GHashTable *asked;
} Inventory;

/* Fails if rules cannot hold on the connection's engine. */
Inventory *inventory_new(const Driver *driver, Connection *connection, const Query *query,
                         const PrivacyRules *rules, GError **error);
void inventory_free(Inventory *inventory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inventory, inventory_free)

/* Always false. `reason` completes "…, as". */
bool inventory_refuse_server(const char *reason, GError **error);

/* These note a name for inventory_ask, and call it once there are many. `database` may be NULL. */
bool inventory_want_table(Inventory *inventory, const char *database, const char *name, GError **error);
bool inventory_want_function(Inventory *inventory, const char *database, const char *name, GError **error);

/* One round trip, or none if nothing new is wanted. */
bool inventory_ask(Inventory *inventory, GError **error);

/* Asks another inventory's questions, each with the same names, since an answer covers every name in every
 * database of its question. That one's connection is not used. */
bool inventory_ask_again(Inventory *inventory, const Inventory *earlier, GError **error);

/* The relation that the engine would take the name for, or NULL. */
Relation *inventory_find(const Inventory *inventory, const char *database, const char *name);

/* NULL unless the function is refused. */
const char *inventory_function_flags(const Inventory *inventory, const char *name);

/* Runs a statement on the inventory's connection. */
Rows *inventory_run(const Inventory *inventory, const Statement *statement, GError **error);

static inline bool relation_is(const Relation *relation, const char *kind) {
    return g_str_equal(relation->kind, kind);
}

/* In any letter case. NULL if there is none. */
const RelationColumn *relation_column(const Relation *relation, const char *name);

Protection relation_protects(const Relation *relation, const char *name);

/* The strongest Protection among the names in a piece of SQL. */
Protection relation_protects_any(const Relation *relation, Dialect dialect, const char *sql);
