/* Vets all that a statement names, and rewrites it so that it reads protected tables only through their
 * projections. A view is judged by vetting its query in the same way. */
#pragma once

#include "source/privacy/inventory.h"

#define VETTING_ABSENT SHIELD_MARK "_no_" /* is put before a hidden name, for the engine to find no table */

/* Optional: notes the names that judging a view will need, so that many views share one round trip. */
bool vetting_prepare(Inventory *inventory, Relation *relation, GError **error);

/* Sets the relation's standing, if that is not yet done. It fails only if the catalog cannot be asked. */
bool vetting_judge(Inventory *inventory, Relation *relation, GError **error);

/* Gives the statement's edits in order, as StatementEdit, and adds notes on masked columns to the receipt. A
 * hidden table fails just as a missing one does. Their text may hold SHIELD_KEY. */
GArray *vetting_rewrite(Inventory *inventory, const Statement *statement, GError **error);
