/* Runs one export from its query to its published file. A format that meets a value too wide for a column
 * asks for another pass, and the query is then run again. */
#include "export/export.h"

#include "base/workers.h"
#include "export/compressor.h"
#include "export/label.h"
#include "export/output.h"
#include "export/pipeline.h"
#include "os/process.h"

/* Data can change between passes, so there is no telling that a second will do. */
#define PASSES_MAX 3
#define LARGE_BYTES MEBIBYTE  /* of a file whose making took enough memory to give back */
#define DEFAULT_READERS_MAX 4 /* below that, one more than the cores, as each idles between its ranges */
#define READERS_MAX 8         /* each has buffers of its own */

/* Each check takes several calls to the system. */
#define PATH_CHECK_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)

/* One run of the query into a file of its own. */
typedef struct {
    Sink sink;
    const ExportRequest *request;
    Cancel *cancel;
    Output *output;
    uint64_t rows;
    Schema *schema;
    gint64 next_path_check;
} Pass;

bool export_check_size(uint64_t bytes, uint64_t max_bytes, GError **error) {
    if (!max_bytes || bytes <= max_bytes)
        return true;
    g_autofree char *limit = g_format_size_full(max_bytes, G_FORMAT_SIZE_IEC_UNITS);
    return error_set(error, ERROR_LIMIT, "The export is larger than the limit of %s (--max-export-size).",
                     limit);
}

static bool check_path(Pass *pass, GError **error) {
    const ExportRequest *request = pass->request;
    pass->next_path_check = g_get_monotonic_time() + PATH_CHECK_INTERVAL;
    return !request->check_path || request->check_path(request->path, error);
}

static bool admit_size(const Pass *pass, uint64_t size, GError **error) {
    const ExportRequest *request = pass->request;
    return export_check_size(size, request->max_bytes, error) && cancel_check(pass->cancel, error) &&
           (!request->admit || request->admit(request->progress_data, size, error));
}

static bool write_output(Sink *sink, const void *data, size_t length, GError **error) {
    Pass *pass = (Pass *)sink;
    return (g_get_monotonic_time() < pass->next_path_check || check_path(pass, error)) &&
           admit_size(pass, output_size(pass->output) + length, error) &&
           output_write(pass->output, data, length, error);
}

static bool rewind_output(Sink *sink, GError **error) {
    return output_rewind(((Pass *)sink)->output, error);
}

static void count_rows(void *data, size_t rows) {
    Pass *pass = data;
    pass->rows += rows;
    if (pass->request->progress)
        pass->request->progress(pass->request->progress_data, pass->rows, output_size(pass->output));
}

static bool write_rows(Pass *pass, ResultStream *stream, const FormatOptions *options, FormatOutcome *outcome,
                       GError **error) {
    const Format *format = pass->request->format;
    bool is_wrapped = format->is_text && options->compression >= COMPRESSION_GZIP;
    g_autoptr(Compressor) compressor = is_wrapped ? compressor_new(options->compression, &pass->sink) : NULL;
    Sink *sink = compressor ? compressor_sink(compressor) : &pass->sink;
    Writer *writer = format->begin(result_stream_schema(stream), options, sink, error);
    if (!writer)
        return false;
    PipelineWork work = {stream, format, writer, pass->cancel, count_rows, pass, pass->schema};
    bool is_written = pipeline_run(&work, error) && format->finish(writer, outcome, error) &&
                      (!compressor || compressor_finish(compressor, error));
    format->writer_free(writer);
    return is_written;
}

/* Sets `widened` in place of publishing, if the format asks for another pass. */
static bool run_pass(const ExportRequest *request, const FormatOptions *options, ExportResult *result,
                     Schema **widened, GError **error) {
    g_auto(Access) access = access_narrow(request->access);
    unsigned readers = request->max_readers ? MIN(request->max_readers, READERS_MAX)
                                            : MIN(workers_count() + 1, DEFAULT_READERS_MAX);
    g_autoptr(ResultStream) stream =
        source_read_ranges(request->source, &request->sql, readers, &access, error);
    if (!stream)
        return false;
    Pass pass = {.sink = {write_output, rewind_output}, .request = request, .cancel = access.cancel};
    if (!check_path(&pass, error) || !admit_size(&pass, 0, error))
        return false;
    g_autoptr(Output) output = request->path ? output_open(request->path, !request->is_temporary, error)
                                             : output_open_stream(request->descriptor);
    pass.output = output;
    pass.schema = result->schema = schema_copy(result_stream_schema(stream));
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    FormatOutcome outcome = {.notes = notes};
    bool is_written = output && write_rows(&pass, stream, options, &outcome, error);
    *widened = outcome.widened;
    is_written &= result_stream_finish(g_steal_pointer(&stream), request->access, error);
    if (!is_written || outcome.widened)
        return is_written;

    for (guint i = 0; i < notes->len; i++)
        if (!request->is_temporary || !strstr(notes->pdata[i], FORMAT_NOTE_FOR_OTHERS))
            receipt_add_note(access.receipt, "%s", (const char *)notes->pdata[i]);
    result->rows = pass.rows;
    result->bytes = output_size(output);
    result->tokens = outcome.tokens;
    if (!output_finish(output, error))
        return false;
    output_describe(output, &result->file);
    return check_path(&pass, error) && admit_size(&pass, result->bytes, error) &&
           output_publish(output, request->keeps_existing ? NULL : &result->has_replaced, error);
}

ExportResult *export_run(const ExportRequest *request, GError **error) {
    if (request->path && !output_check(request->path, error))
        return NULL;
    g_autofree char *folder = request->path ? g_path_get_dirname(request->path) : NULL;
    FormatOptions options = {.compression = request->compression,
                             .group_rows = request->group_rows,
                             .count_tokens = request->count_tokens,
                             .scratch_folder = folder};
    g_autoptr(Schema) widened = NULL;
    for (int pass = 1; pass <= (request->path ? PASSES_MAX : 1); pass++) {
        g_autoptr(ExportResult) result = g_new0(ExportResult, 1);
        g_autoptr(Schema) earlier = g_steal_pointer(&widened);
        options.widened = earlier;
        options.is_last_pass = pass == PASSES_MAX;
        bool has_run = run_pass(request, &options, result, &widened, error);
        if (!has_run || widened || result->bytes >= LARGE_BYTES)
            os_return_free_memory();
        if (!has_run)
            return NULL;
        if (widened)
            continue;
        if (request->path && !request->is_temporary)
            label_write(request->path, &result->file, result->schema);
        return g_steal_pointer(&result);
    }
    g_set_error_literal(error, ROWTAP_ERROR, ERROR_QUERY,
                        request->path
                            ? "The columns' types changed with every pass over the data. Cast the changing "
                              "columns in the query, or export to CSV."
                            : "A column had to widen after rows were sent. Export to a file instead.");
    return NULL;
}

void export_result_free(ExportResult *result) {
    if (!result)
        return;
    schema_free(result->schema);
    g_free(result);
}
