/* Writes the subquery that takes the place of a relation whose columns have been judged. */
#pragma once

#include "source/privacy/inventory.h"
#include "sql/lex/mentions.h"

/* The statement in which a projection will stand. */
typedef struct {
    const Statement *statement;
    GHashTable *names; /* all that it has, folded */
    bool has_star;     /* as in Mentions */
    bool may_join;
} ProjectionUse;

/* Appends it, with no alias. A column that `SELECT *` leaves out is in it only if the statement names it. */
void projection_append(GString *out, const Inventory *inventory, const Relation *relation,
                       const Mention *mention, const ProjectionUse *use);

/* Whether the relation's rows are stored in the order of protected values, or apart by them. */
bool projection_needs_sort(const Inventory *inventory, const Relation *relation);
