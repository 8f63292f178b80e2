/* Each range has a link of its own, and a thread that waits for its page and takes in a bounded part of it.
 * It inflates the page's start too, since the caller's thread, which parses the pages, is the busiest. */
#include "driver/bigquery/ranges.h"

#include "base/thread.h"

#define LINK_COUNT 8
#define INFLATED_BYTES (2 * MEBIBYTE)
#define READ_AHEAD_BYTES (3 * MEBIBYTE) /* those, and the rest of a page as it is compressed */

typedef struct {
    const BigqueryRanges *ranges;
    BigqueryConnection *connection;
    PageRequest request;
    GThread *thread; /* NULL if none could be had, or it has been joined */
    GError *failure;
} RangeLink;

struct BigqueryRanges {
    char *url;
    PageRequest next_request;
    uint64_t total;
    Cancel *cancel;
    RangeLink links[LINK_COUNT]; /* taken in turn */
    size_t asked, given;         /* counts of ranges */
};

BigqueryRanges *bigquery_ranges_new(const BigqueryConnection *connection, const char *url,
                                    PageRequest request, uint64_t total, Cancel *cancel) {
    BigqueryRanges *ranges = g_new(BigqueryRanges, 1);
    *ranges = (BigqueryRanges){
        .url = g_strdup(url), .next_request = request, .total = total, .cancel = cancel_new(cancel)};
    for (RangeLink *link = ranges->links; link < ranges->links + LINK_COUNT; link++) {
        link->ranges = ranges;
        link->connection = bigquery_connection_new(connection->target, &connection->dial);
        link->connection->authorization = g_strdup(connection->authorization);
        link->connection->renew_at = connection->renew_at;
    }
    return ranges;
}

void bigquery_ranges_free(BigqueryRanges *ranges) {
    if (!ranges)
        return;
    cancel_trip(ranges->cancel, ERROR_CANCELLED, "The result was closed.");
    for (RangeLink *link = ranges->links; link < ranges->links + LINK_COUNT; link++) {
        if (link->thread)
            g_thread_join(link->thread);
        bigquery_disconnect(&link->connection->base);
        g_clear_error(&link->failure);
    }
    cancel_unref(ranges->cancel);
    g_free(ranges->url);
    g_free(ranges);
}

static void *fetch_range(void *data) {
    RangeLink *link = data;
    g_autoptr(GString) url = g_string_new(link->ranges->url);
    if (!bigquery_open_page(link->connection, url, link->request, link->ranges->cancel, &link->failure))
        return NULL;
    HttpClient *http = link->connection->http;
    Flow flow = json_page_has_rows(link->connection->page) ? FLOW_MORE : FLOW_END;
    while (flow == FLOW_MORE && http_body(http)->length < INFLATED_BYTES)
        flow = http_receive(http, &link->failure);
    if (flow == FLOW_MORE)
        http_read_ahead(http, READ_AHEAD_BYTES);
    return NULL;
}

BigqueryConnection *bigquery_ranges_next(BigqueryRanges *ranges, uint64_t range_rows, uint64_t *end,
                                         GError **error) {
    PageRequest *next = &ranges->next_request;
    while (ranges->asked < ranges->given + LINK_COUNT && next->first_row < ranges->total) {
        RangeLink *idle = &ranges->links[ranges->asked++ % LINK_COUNT];
        next->most_rows = MIN(range_rows, ranges->total - next->first_row);
        idle->request = *next;
        next->first_row += next->most_rows;
        idle->thread = thread_start("rowtap-page", fetch_range, idle, NULL);
    }
    RangeLink *link = &ranges->links[ranges->given++ % LINK_COUNT];
    if (link->thread)
        g_thread_join(g_steal_pointer(&link->thread));
    else
        fetch_range(link);
    *end = link->request.first_row + link->request.most_rows;
    if (!link->failure)
        return link->connection;
    g_propagate_error(error, g_steal_pointer(&link->failure));
    return NULL;
}
