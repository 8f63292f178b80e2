/* ODBC drivers send text as UTF-16, and batches hold UTF-8. Any thread may call this conversion. */
#pragma once

#include "data/batch.h"

/* Sets the column's next cell to `count` units as UTF-8, unless that passes a limit. Half a surrogate pair
 * keeps its three bytes, so that the cell shows as bytes. */
bool utf16_set_cell(Batch *batch, Column *column, const uint16_t *units, size_t count, GError **error);
