/* Measures a link that is still in doubt, and checks that a request for frames gets through. */
#include "driver/clickhouse/compression/choice.h"

#include "driver/clickhouse/compression/frames.h"

static bool measure_link(ClickhouseConnection *connection, Cancel *cancel, GError **error) {
    if (connection->target->compress != COMPRESS_WHERE_IT_PAYS || connection->has_measured_link ||
        clickhouse_is_far(connection) || !link_gauge_is_in_doubt(http_gauge(connection->http)))
        return true;
    connection->has_measured_link = true;
    /* Random, so that a tunnel which compresses cannot make nothing of it. */
    g_autofree char *sql =
        g_strdup_printf("SELECT randomPrintableASCII(%u)", (unsigned)LINK_GAUGE_SAMPLE_BYTES);
    return clickhouse_ask_raw(connection, connection->own_url, sql, cancel, error);
}

/* A proxy may drop the parameter, and rows in the Native format could then pass for a frame. Text cannot. */
static bool try_frames(ClickhouseConnection *connection, Cancel *cancel, GError **error) {
    g_autoptr(GString) url = g_string_new(connection->own_url);
    compression_ask_in_url(COMPRESSED_IN_FRAMES, connection->profile, url);
    if (!clickhouse_ask_raw(connection, url->str, "SELECT 1 FORMAT TSV", cancel, error))
        return false;
    Buffer *body = http_body(connection->http);
    bool is_sent = frames_unpack_text(body, KIBIBYTE) && g_str_has_prefix(buffer_string(body), "1");
    connection->frames = is_sent ? FRAMES_ARRIVE : FRAMES_DO_NOT_ARRIVE;
    return true;
}

bool clickhouse_choose_compression(Submission *submission, const Query *query, GError **error) {
    ClickhouseConnection *connection = submission->connection;
    if (query->row_limit && !compression_flushes_blocks(connection->profile))
        return true;
    if ((query->is_export && !measure_link(connection, submission->cancel, error)) ||
        (clickhouse_wants_compression(connection) && connection->frames == FRAMES_UNTRIED &&
         compression_find_best(connection->profile) == COMPRESSED_IN_FRAMES &&
         !try_frames(connection, submission->cancel, error)))
        return false;
    submission->compression = clickhouse_compression(connection);
    return true;
}
