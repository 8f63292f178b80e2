/* Counts the bytes that came late, and forgets old answers by degrees. */
#include "net/link_gauge.h"

#include <glib.h>

#define WIDE_BYTES_A_SECOND 112e6         /* three quarters of the rate that counts as narrow */
#define MOST_BLAMED_BYTES (64 * KIBIBYTE) /* the most that a network card hands on at once */
#define LEAST_SAMPLE_BYTES (32 * KIBIBYTE)
#define REMEMBERED_BYTES (8 * MEBIBYTE)

void link_gauge_add_wait(LinkGauge *gauge, double seconds) {
    gauge->awaited_bytes =
        (size_t)MIN((double)gauge->awaited_bytes + seconds * WIDE_BYTES_A_SECOND, MOST_BLAMED_BYTES);
}

void link_gauge_add_bytes(LinkGauge *gauge, size_t count) {
    size_t late = MIN(count, gauge->awaited_bytes);
    gauge->awaited_bytes -= late;
    gauge->late_bytes += late;
    gauge->bytes += count;
    if (gauge->bytes > REMEMBERED_BYTES) {
        gauge->bytes /= 2;
        gauge->late_bytes /= 2;
    }
}

bool link_gauge_is_narrow(const LinkGauge *gauge) {
    return gauge->bytes >= LEAST_SAMPLE_BYTES && gauge->late_bytes > gauge->bytes / 4 * 3;
}

bool link_gauge_is_in_doubt(const LinkGauge *gauge) {
    return gauge->bytes < LEAST_SAMPLE_BYTES ||
           (gauge->bytes < LINK_GAUGE_SAMPLE_BYTES && gauge->late_bytes > gauge->bytes / 4);
}
