/* Turns an admitted statement into one that cannot see a protected value. */
#pragma once

#include "source/privacy/inventory.h"

/* Rewrites the statement in place, and has the engine confirm what it reads where it can. The statement then
 * borrows from the inventory's rules. */
bool shielding_apply(Inventory *inventory, Statement *statement, GError **error);

/* Cuts an engine's message before it quotes what a shielded statement keeps back. */
void shielding_clean_error(const Statement *statement, GError *error);

/* Some engines name a column by its SQL, with the parameters filled in. */
bool shielding_check_names(const Statement *statement, const Schema *schema, GError **error);
