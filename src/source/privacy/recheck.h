/* A table can change between its look-up and the statement's run. So no result is used until a second
 * look-up, after the run, has found that the statement was still a safe one. */
#pragma once

#include "source/privacy/inventory.h"

/* Fails if something that `earlier` let a statement read is protected now. `now` is a new inventory. */
bool recheck_inventory(const Inventory *earlier, Inventory *now, GError **error);
