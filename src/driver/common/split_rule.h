/* Weighs a server's distance against the size of a read, for drivers that split reads over a network. */
#pragma once

#include "driver/driver.h"

/* The least that a read must come to for a split to pay, if its first rows then come so many round trips
 * later than the plain query's. */
uint64_t split_rule_least_bytes(const Connection *connection, unsigned extra_round_trips);

/* How many ranges a reader must have asked for, so that the server never waits for the next request.
 * `work_share` is 1 where all of a range's rows and columns are sent, and less where that takes less time. */
size_t split_rule_ranges_ahead(const Connection *connection, double work_share);
