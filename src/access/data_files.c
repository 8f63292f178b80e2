/* Every file passes `admit`, whether it was named, matched by a glob or listed. */
#include "access/data_files.h"

#include "access/folder_walk.h"
#include "export/label.h"
#include "format/format.h"
#include "os/path.h"

#define MOST_LISTED 5000
#define MOST_MATCHED 10000
#define MOST_ENTRIES_OF_A_LISTING 50000
#define MOST_ENTRIES_OF_A_GLOB 1000000

typedef struct {
    OsFileStatus status;
    Schema *schema;
} ExportedFile;

struct DataFiles {
    const Settings *settings;
    const Folders *folders;
    GMutex lock;
    GHashTable *exports; /* of ExportedFile, by path */
};

/* Where one caller may read. */
typedef struct {
    DataFiles *files;
    const Caller *caller;
    const char *place;
    GStrv starts; /* the folders in which a relative name is looked for, in order */
    GStrv named;  /* those whose data files may all be read; it borrows from `starts` */
    char *only;   /* the one file, if that is what the source names */
    char *own;    /* a remote caller's folder */
    bool is_free; /* a person's paths may lie anywhere */
    bool has_exports;
} FileReach;

static void exported_file_free(void *data) {
    schema_free(((ExportedFile *)data)->schema);
    g_free(data);
}

DataFiles *data_files_new(const Settings *settings, const Folders *folders) {
    DataFiles *files = g_new(DataFiles, 1);
    *files =
        (DataFiles){settings, folders,
                    .exports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, exported_file_free)};
    g_mutex_init(&files->lock);
    return files;
}

void data_files_free(DataFiles *files) {
    g_hash_table_unref(files->exports);
    g_mutex_clear(&files->lock);
    g_free(files);
}

void data_files_add_export(DataFiles *files, const char *path, const Schema *schema) {
    ExportedFile file;
    if (!os_file_status(path, &file.status))
        return;
    file.schema = schema_copy(schema);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&files->lock);
    g_hash_table_replace(files->exports, g_strdup(path), g_memdup2(&file, sizeof file));
}

/* A file that has changed since is no longer what was exported. */
static Schema *exported_schema(DataFiles *files, const char *path, const OsFileStatus *status) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&files->lock);
    const ExportedFile *file = g_hash_table_lookup(files->exports, path);
    return file && data_file_is_unchanged(&file->status, status) ? schema_copy(file->schema) : NULL;
}

static bool has_data_extension(const char *name) {
    return format_choose(name, NULL, NULL, &(Compression){0}, NULL) != NULL;
}

static FileReach reach_of(DataFiles *files, const Caller *caller, const char *place) {
    FileReach reach = {files, caller, place, .own = caller->folder ? folders_resolve(caller->folder) : NULL};
    g_autoptr(GPtrArray) starts = g_ptr_array_new();
    size_t unnamed = 0;
    if (place && !g_file_test(place, G_FILE_TEST_IS_DIR)) {
        reach.only = folders_resolve(place);
        g_ptr_array_add(starts, g_path_get_dirname(place));
        unnamed = 1;
    } else if (place || reach.own) {
        g_ptr_array_add(starts, folders_resolve(place ? place : reach.own));
    } else {
        reach.is_free = caller->is_unconfined;
        reach.has_exports = true;
        GStrv given = files->settings->allowed_folders;
        unnamed = !reach.is_free && !(given && *given);
        if (reach.is_free || unnamed)
            g_ptr_array_add(starts, folders_resolve(reach.is_free ? "." : folders_first(files->folders)));
        for (; given && *given; given++)
            g_ptr_array_add(starts, folders_resolve(*given));
        g_ptr_array_add(starts, folders_resolve(FOLDERS_STAND_IN));
    }
    g_ptr_array_add(starts, NULL);
    reach.starts = (GStrv)g_ptr_array_free(g_steal_pointer(&starts), false);
    reach.named = reach.starts + unnamed;
    return reach;
}

static void reach_clear(FileReach *reach) {
    g_strfreev(reach->starts);
    g_free(reach->only);
    g_free(reach->own);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileReach, reach_clear)

/* A source's folder may hold the folders of all remote callers. */
static bool is_of_another_caller(const FileReach *reach, const char *path) {
    g_autofree char *parent = reach->own ? g_path_get_dirname(reach->own) : NULL;
    const char *rest = parent ? os_path_beneath(path, parent) : NULL;
    return rest && *rest && strchr(rest + 1, '/') && !os_path_beneath(path, reach->own);
}

/* Whether the path is or lies in a named folder, with nothing hidden on the way. */
static bool is_in_named_folder(const FileReach *reach, const char *path) {
    for (char **folder = reach->named; *folder; folder++) {
        const char *rest = os_path_is_same(path, *folder) ? "" : os_path_beneath(path, *folder);
        if (rest && !strstr(rest, "/.") && !is_of_another_caller(reach, path))
            return true;
    }
    return reach->is_free;
}

/* It is worded the same whether the file exists or not. */
static bool refuse_place(const FileReach *reach, const char *name, GError **error) {
    g_autofree char *list = g_strjoinv(", ", reach->named);
    if (reach->only)
        return error_set(error, ERROR_REFUSED, "`%s` is not the file of this source.", name);
    return error_set(error, ERROR_REFUSED,
                     "`%s` is not among the files that can be read: those in %s that are not hidden, once "
                     "links are followed%s.",
                     name, list,
                     reach->has_exports ? ", and this server's own exports. --allow-dir adds a folder" : "");
}

static bool check_file(const FileReach *reach, DataFile *file, GError **error) {
    Compression compression = COMPRESSION_DEFAULT;
    const Format *format = format_choose(file->path, NULL, NULL, &compression, NULL);
    bool exists = os_file_status(file->path, &file->status) && file->status.kind == OS_FILE_REGULAR;
    file->exported = exists ? exported_schema(reach->files, file->path, &file->status) : NULL;
    bool is_within = reach->only
                         ? os_path_is_same(file->path, reach->only)
                         : is_in_named_folder(reach, file->path) ||
                               (reach->has_exports && file->exported && strrchr(file->path, '/')[1] != '.');
    if (!is_within)
        return refuse_place(reach, file->name, error);
    if (!format)
        return error_set(error, ERROR_REFUSED,
                         "`%s` is not a data file. Only .parquet, .csv, .tsv, .jsonl and .xlsx files can be "
                         "read; the text formats may add .gz or .zst.",
                         file->name);
    /* DuckDB's globs take it for a slash everywhere, so `a*\..\..\b.csv` would lead out of the folder. */
    if (strchr(file->path, '\\'))
        return error_set(error, ERROR_REFUSED, "`%s` has a backslash in its path. Rename it.", file->name);
    if (!exists)
        return error_set(error, ERROR_IO, "The file `%s` does not exist.", file->name);
    const char *log = reach->files->settings->audit_log;
    OsFileStatus status;
    if (log && os_file_status(log, &status) && os_is_same_file(&status, &file->status))
        return error_set(error, ERROR_REFUSED, "`%s` is the audit log.", file->name);
    if (!file->exported)
        file->exported = label_read(file->path, &file->status);
    file->format = format->name;
    file->compression = compression == COMPRESSION_GZIP   ? "gzip"
                        : compression == COMPRESSION_ZSTD ? "zstd"
                                                          : "none";
    return true;
}

static char *resolve(const FileReach *reach, const char *start, const char *name) {
    g_autofree char *expanded = folders_expand_home(name);
    return os_path_resolve(reach->is_free && g_path_is_absolute(expanded) ? NULL : start, expanded);
}

static DataFile *admit(const FileReach *reach, const char *start, const char *name, GError **error) {
    DataFile *file = g_new(DataFile, 1);
    *file = (DataFile){g_strdup(name), .path = resolve(reach, start, name)};
    if (file->path ? check_file(reach, file, error) : refuse_place(reach, name, error))
        return file;
    data_file_free(file);
    return NULL;
}

/* The paths beneath `folder` that may be data files. A folder that nobody named is never looked into. */
static bool gather(const FileReach *reach, const char *folder, FolderWalk *walk, GPtrArray *paths) {
    if (reach->only) {
        g_ptr_array_add(paths, g_strdup(reach->place));
    } else if (is_in_named_folder(reach, folder)) {
        return folder_walk(walk, folder, paths);
    } else if (reach->has_exports) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reach->files->lock);
        GHashTableIter exports;
        g_hash_table_iter_init(&exports, reach->files->exports);
        for (void *path; g_hash_table_iter_next(&exports, &path, NULL);)
            g_ptr_array_add(paths, g_strdup(path));
    }
    return true;
}

static const char *relative_name(const char *path, const char *folder) {
    const char *rest = os_path_beneath(path, folder);
    return rest ? rest + (*rest == '/') : NULL;
}

static int compare_names(const void *one, const void *other) {
    return strcmp((*(const DataFile *const *)one)->name, (*(const DataFile *const *)other)->name);
}

GPtrArray *data_files_list(DataFiles *files, const Caller *caller, const char *place, Cancel *cancel,
                           bool *is_cut) {
    g_auto(FileReach) reach = reach_of(files, caller, place);
    GPtrArray *found = data_file_array_new();
    /* Holds the names that are taken, and the paths that are listed. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **start = reach.starts; *start; start++) {
        FolderWalk walk = {has_data_extension,        cancel,      G_MAXUINT,
                           MOST_ENTRIES_OF_A_LISTING, MOST_LISTED, .skips_packages = true};
        g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
        *is_cut |= !gather(&reach, *start, &walk, paths);
        for (guint i = 0; i < paths->len; i++) {
            const char *path = paths->pdata[i], *name = relative_name(path, *start);
            if (!name || g_hash_table_contains(seen, name))
                name = path;
            DataFile *file = g_hash_table_contains(seen, path) ? NULL : admit(&reach, *start, name, NULL);
            if (!file)
                continue;
            g_ptr_array_add(found, file);
            g_hash_table_add(seen, g_strdup(name));
            g_hash_table_add(seen, g_strdup(path));
        }
    }
    g_ptr_array_sort(found, compare_names);
    return found;
}

static bool match(const FileReach *reach, const char *start, const char *name, Cancel *cancel,
                  GPtrArray *found, GError **error) {
    g_auto(Glob) glob = {0};
    if (!glob_parse(&glob, name, error))
        return false;
    g_autofree char *folder = resolve(reach, start, *glob.folder ? glob.folder : ".");
    FolderWalk walk = {
        has_data_extension,     cancel, glob.depth, MOST_ENTRIES_OF_A_GLOB, MOST_ENTRIES_OF_A_GLOB,
        .skips_packages = false};
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    bool is_whole = !folder || gather(reach, folder, &walk, paths);
    for (guint i = 0; is_whole && i < paths->len && !cancel_is_tripped(cancel); i++) {
        const char *rest = relative_name(paths->pdata[i], folder);
        if (!rest || !g_regex_match(glob.rest, rest, 0, NULL))
            continue;
        g_autofree char *matched = g_strconcat(glob.folder, rest, NULL);
        DataFile *file = admit(reach, start, matched, NULL);
        if (file)
            g_ptr_array_add(found, file);
        is_whole = found->len <= MOST_MATCHED;
    }
    g_ptr_array_sort(found, compare_names);
    return cancel_check(cancel, error) &&
           (is_whole ||
            error_set(error, ERROR_LIMIT,
                      "`%s` takes in too many files: a glob may match %d, and look at %d. Narrow it.", name,
                      MOST_MATCHED, MOST_ENTRIES_OF_A_GLOB));
}

static bool find(const FileReach *reach, const char *name, Cancel *cancel, GPtrArray *found, GError **error) {
    if (strstr(name, "://"))
        return error_set(error, ERROR_REFUSED, "A URL cannot be read, only a local data file.");
    g_autoptr(GError) first_failure = NULL;
    for (char **start = reach->starts; *start; start++) {
        DataFile *file = admit(reach, *start, name, first_failure ? NULL : &first_failure);
        if (file) {
            g_ptr_array_add(found, file);
            return true;
        }
    }
    if (!strpbrk(name, GLOB_CHARACTERS)) {
        g_propagate_error(error, g_steal_pointer(&first_failure));
        return false;
    }
    for (char **start = reach->starts; *start && !found->len; start++)
        if (!match(reach, *start, name, cancel, found, error))
            return false;
    return found->len > 0 || error_set(error, ERROR_IO, "No data file that can be read matches `%s`.", name);
}

GPtrArray *data_files_find(DataFiles *files, const Caller *caller, const char *place, const char *name,
                           Cancel *cancel, GError **error) {
    g_auto(FileReach) reach = reach_of(files, caller, place);
    g_autoptr(GPtrArray) found = data_file_array_new();
    return find(&reach, name, cancel, found, error) ? g_steal_pointer(&found) : NULL;
}
