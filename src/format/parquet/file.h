/* A Parquet file of one plan: cuts rows into stripes and row groups, and ends with the footer. One thread
 * uses it at a time. */
#pragma once

#include "format/format.h"
#include "format/parquet/shred.h"

typedef struct ParquetFile ParquetFile;

/* All three must outlive the file. */
ParquetFile *parquet_file_new(const Plan *plan, const FormatOptions *options, Sink *sink);

/* Adds the rows, and may exchange the shreds for others. Their runs are unusable afterwards. */
bool parquet_file_append(ParquetFile *file, Shreds **shreds, GError **error);

bool parquet_file_finish(ParquetFile *file, GError **error);
void parquet_file_free(ParquetFile *file);
