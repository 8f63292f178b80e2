/* How fast a link is cannot be known before it is used. So these rules take the case in which a split gains
 * least and waiting costs most: a link that carries whatever the server can make. */
#include "driver/common/split_rule.h"

#define LEAST_BYTES (4 * SPLIT_RANGE_BYTES)
#define MOST_RANGES_AHEAD 64
#define NEAR_SECONDS 0.008 /* a busy machine may take this long to answer itself */
#define PLANNING_SECONDS 0.01
#define USUAL_BYTES_A_SECOND 190e6 /* of a table, that one of the server's processes turns into rows */
#define MOST_BYTES_A_SECOND 250e6
#define SHARE_SAVED 0.25 /* of one reader's time, by a split on a machine with few cores */

uint64_t split_rule_least_bytes(const Connection *connection, unsigned extra_round_trips) {
    if (connection->round_trip_seconds < NEAR_SECONDS)
        return LEAST_BYTES;
    double seconds_lost = PLANNING_SECONDS + extra_round_trips * connection->round_trip_seconds;
    return MAX(LEAST_BYTES, (uint64_t)(seconds_lost / SHARE_SAVED * USUAL_BYTES_A_SECOND));
}

size_t split_rule_ranges_ahead(const Connection *connection, double work_share) {
    double on_their_way =
        connection->round_trip_seconds * MOST_BYTES_A_SECOND / SPLIT_RANGE_BYTES / CLAMP(work_share, 0.1, 1);
    return MIN(2 + (size_t)on_their_way, MOST_RANGES_AHEAD);
}
