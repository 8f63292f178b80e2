/* Decides what becomes of each column of a relation. */
#pragma once

#include "source/privacy/inventory.h"

/* What the rules say of the relation and its relatives. `column` may be NULL, as for rules_judge. */
Protection columns_ask_rules(const Inventory *inventory, const Relation *relation, const char *column);

/* Sets each column's protection, from the rules and from those that it is computed from. The relation's
 * `protected_names` must have those of what it reads. Says whether any column is protected. */
bool columns_judge(const Inventory *inventory, Relation *relation);

void columns_protect_name(Relation *relation, const char *name, Protection protection);
