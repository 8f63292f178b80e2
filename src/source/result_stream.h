/* Runs a query on a source, and gives its rows in batches. */
#pragma once

#include "source/source.h"

/* A running query, for one thread. It holds a connection until it is closed. */
typedef struct ResultStream ResultStream;

/* Admits the SQL and runs it. `row_limit` is as in Query. */
ResultStream *source_read(Source *source, const SqlText *sql, uint64_t row_limit, const Access *access,
                          GError **error);

/* Reads a table's rows through the driver's `preview`, which only some drivers have. */
bool source_has_previews(const Source *source);
ResultStream *source_preview(Source *source, Preview *preview, const Access *access, GError **error);

const Schema *result_stream_schema(const ResultStream *stream);

/* Empties the batch and fills it with the next rows. */
Fetch result_stream_fetch(ResultStream *stream, Batch *batch, GError **error);

/* Stops the query on the server if it has not ended. Free its batches first. */
void result_stream_close(ResultStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultStream, result_stream_close)

/* Closes the stream, and confirms that `hide` and `mask` held while it was read. Neither its rows nor its
 * error may be shown unless this succeeds. If it fails, it replaces any error that is already set. */
bool result_stream_finish(ResultStream *stream, const Access *access, GError **error);

/* source_read, then `take`, then result_stream_finish. What `take` kept may be shown only if all succeed. */
typedef bool RowTaker(ResultStream *stream, void *data, GError **error);
bool source_read_with(Source *source, const SqlText *sql, uint64_t row_limit, RowTaker *take, void *data,
                      const Access *access, GError **error);

/* Reads a whole result as consecutive ranges, with up to `max_readers` connections where the driver can
 * split it; else there is one reader and one range. */
ResultStream *source_read_ranges(Source *source, const SqlText *sql, unsigned max_readers,
                                 const Access *access, GError **error);
size_t result_stream_reader_count(const ResultStream *stream); /* of those that may join */
size_t result_stream_range_count(const ResultStream *stream);

/* Each reader has a thread, and first joins, which may take long or fail. The first reader has joined
 * already. Any thread may stop those that are still connecting, once no range is left for them. */
bool result_stream_join_reader(ResultStream *stream, size_t reader);
void result_stream_stop_joining(ResultStream *stream);

/* A reader asks for each of its ranges, in rising order, and should keep this many asked for and unfinished.
 * The first so many ranges must go to the first reader. */
size_t result_stream_ranges_ahead(const ResultStream *stream);
bool result_stream_request_range(ResultStream *stream, size_t reader, size_t range, GError **error);

/* As result_stream_fetch, for the earliest of the reader's ranges that has not had its FETCH_END. */
Fetch result_stream_fetch_range(ResultStream *stream, size_t reader, size_t range, Batch *batch,
                                GError **error);

/* Readers after the first hold their connections only while nobody else needs one. Each asks between its
 * ranges, and is released when it should yield or has no range left. The first reader never yields. */
bool result_stream_should_yield(ResultStream *stream, size_t reader);
void result_stream_release_reader(ResultStream *stream, size_t reader);
