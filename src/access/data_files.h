/* Decides which data files a caller's queries may read, and finds them. Safe from any thread.
 *
 * A data file has the extension of a format that rowtap writes, and is not hidden. With links followed, it
 * lies in a folder that somebody named for data, or else this process exported it. `place` and the arrays are
 * as in FileScope. */
#pragma once

#include "access/folders.h"
#include "driver/file_scope.h"

typedef struct DataFiles DataFiles;

DataFiles *data_files_new(const Settings *settings, const Folders *folders); /* borrows both */
void data_files_free(DataFiles *files);

/* Remembers a file that has just been exported, with its columns. */
void data_files_add_export(DataFiles *files, const char *path, const Schema *schema);

GPtrArray *data_files_list(DataFiles *files, const Caller *caller, const char *place, Cancel *cancel,
                           bool *is_cut);
GPtrArray *data_files_find(DataFiles *files, const Caller *caller, const char *place, const char *name,
                           Cancel *cancel, GError **error);
