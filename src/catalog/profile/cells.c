/* Spells each cell of a small result as a summary would show it. */
#include "catalog/profile/cells.h"

ResultStream *cells_start_query(const TableProfile *profile, char *sql, const Access *access,
                                GError **error) {
    g_autofree char *text = sql;
    return source_read(profile->source, &(SqlText){.text = text, .length = strlen(text)}, 0, access, error);
}

static bool spell_cells(ResultStream *stream, void *cells, GError **error) {
    g_autoptr(Batch) batch = batch_new(result_stream_schema(stream), SUMMARY_MOST_COMMON);
    for (Fetch fetch = FETCH_MORE; fetch == FETCH_MORE;) {
        fetch = result_stream_fetch(stream, batch, error);
        if (fetch == FETCH_FAILED)
            return false;
        for (size_t row = 0; row < batch->rows; row++)
            for (size_t column = 0; column < batch->schema->count; column++)
                g_ptr_array_add(cells, summary_spell_cell(batch, column, row));
    }
    return true;
}

GPtrArray *cells_read(const TableProfile *profile, char *sql, size_t width, const Access *access,
                      GError **error) {
    g_autofree char *text = sql;
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    if (!source_read_with(profile->source, &(SqlText){.text = text, .length = strlen(text)}, 0, spell_cells,
                          cells, access, error))
        return NULL;
    if (cells->len >= width)
        return g_steal_pointer(&cells);
    g_set_error(error, ROWTAP_ERROR, ERROR_QUERY, "The engine gave no summary.");
    return NULL;
}

/* Some engines count in decimals, which are JSON strings. */
uint64_t cells_count(const char *json) {
    return json ? g_ascii_strtoull(json + (json[0] == '"'), NULL, 10) : 0;
}
