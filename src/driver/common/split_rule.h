/* Weighs a server's distance against the size of a read, for drivers that split reads over a network. */
#pragma once

#include "driver/driver.h"

/* The least that a read must come to for a split to pay, if its first rows then come so many round trips
 * later than the plain query's. */
uint64_t split_rule_least_bytes(const Connection *connection, unsigned extra_round_trips);

/* How many ranges a reader must have asked for, so that the server never waits for the next request. */
size_t split_rule_ranges_ahead(const Connection *connection);
