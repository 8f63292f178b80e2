/* SQLite opens every file through this one. A database and its log are handed to database_file.c, and
 * temporary files are counted here. */
#include "driver/sqlite/vfs.h"

#include "driver/sqlite/budget.h"
#include "driver/sqlite/database_file.h"
#include "driver/sqlite/wrapped_file.h"
#include "os/path.h"

typedef struct {
    sqlite3_file base;
    Budget *budget;
    char *folder;
    int64_t size;
} CountedFile;
G_STATIC_ASSERT(sizeof(CountedFile) <= WRAPPER_BYTES);

static sqlite3_vfs *system_vfs;

static int temporary_read(sqlite3_file *file, void *data, int length, sqlite3_int64 offset) {
    return FORWARD(file, xRead, data, length, offset);
}

static int temporary_write(sqlite3_file *base, const void *data, int length, sqlite3_int64 offset) {
    CountedFile *file = (CountedFile *)base;
    if (offset + length > file->size) {
        if (!budget_grow_temporary(file->budget, offset + length - file->size, file->folder))
            return SQLITE_FULL;
        file->size = offset + length;
    }
    return FORWARD(file, xWrite, data, length, offset);
}

static int temporary_truncate(sqlite3_file *file, sqlite3_int64 size) {
    return FORWARD(file, xTruncate, size);
}

static int temporary_close(sqlite3_file *base) {
    CountedFile *file = (CountedFile *)base;
    file->budget->temporary_used -= file->size;
    g_free(file->folder);
    return FORWARD(file, xClose);
}

static int open_temporary(CountedFile *file, int flags, int *given_flags) {
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = temporary_close,
        .xRead = temporary_read,
        .xWrite = temporary_write,
        .xTruncate = temporary_truncate,
        .xLock = do_nothing,
        COMMON_METHODS,
    };
    int status = system_vfs->xOpen(system_vfs, NULL, wrapped_file(file), flags, given_flags);
    if (status != SQLITE_OK)
        return status;
    /* SQLite does not say where the file is, but it will make up a name in the same folder. */
    char *sample = NULL;
    FORWARD(file, xFileControl, SQLITE_FCNTL_TEMPFILENAME, (void *)&sample);
    *file = (CountedFile){{&methods}, budget_current(), g_path_get_dirname(sample ? sample : ""), 0};
    sqlite3_free(sample);
    return SQLITE_OK;
}

static int open_file(G_GNUC_UNUSED sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *given_flags) {
    file->pMethods = NULL;
    if (flags & SQLITE_OPEN_WAL)
        return database_file_open_wal(system_vfs, file, name, given_flags);
    if (flags & SQLITE_OPEN_MAIN_DB)
        return database_file_open(system_vfs, (DatabaseFile *)file, name, flags, given_flags);
    if (!name && budget_current())
        return open_temporary((CountedFile *)file, flags, given_flags);
    return system_vfs->xOpen(system_vfs, name, file, flags, given_flags);
}

/* Even a read-only SQLite deletes the -wal file of a database that is empty, as one is while it is copied. */
static int keep_file(G_GNUC_UNUSED sqlite3_vfs *vfs, G_GNUC_UNUSED const char *name,
                     G_GNUC_UNUSED int should_sync) {
    return SQLITE_OK;
}

#ifdef G_OS_WIN32
/* Here SQLite follows no link by itself, and would miss the rows in the log that lies beside the
 * real file. */
static int find_real_path(G_GNUC_UNUSED sqlite3_vfs *vfs, const char *name, int room, char *out) {
    g_autofree char *resolved = os_path_resolve(NULL, name);
    return system_vfs->xFullPathname(system_vfs, resolved ? resolved : name, room, out);
}
#endif

static void *register_vfs(G_GNUC_UNUSED void *data) {
    static sqlite3_vfs vfs;
    system_vfs = sqlite3_vfs_find(NULL);
    vfs = *system_vfs;
    vfs.zName = "rowtap";
    vfs.szOsFile += WRAPPER_BYTES;
    vfs.xOpen = open_file;
    vfs.xDelete = keep_file;
#ifdef G_OS_WIN32
    vfs.xFullPathname = find_real_path;
#endif
    sqlite3_vfs_register(&vfs, false);
    return &vfs;
}

const char *vfs_name(void) {
    static GOnce once = G_ONCE_INIT;
    const sqlite3_vfs *vfs = g_once(&once, register_vfs, NULL);
    return vfs->zName;
}
