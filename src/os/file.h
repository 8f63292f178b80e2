/* What GLib cannot do with files. Paths are UTF-8, a descriptor is closed with g_close, and no child process
 * inherits one. A failure sets errno. */
#pragma once

#include <glib.h>
#include <glib/gstdio.h>
#include <stdbool.h>
#include <stdint.h>

/* The mode of g_fopen that reads plain bytes. */
#ifdef _WIN32
#define OS_READ_MODE "rbN"
#else
#define OS_READ_MODE "rbe"
#endif

typedef enum {
    OS_FILE_REGULAR,
    OS_FILE_FOLDER,
    OS_FILE_OTHER,
} OsFileKind;

typedef struct {
    OsFileKind kind;
    uint64_t volume, number; /* together they tell one file from every other, whatever its names */
    uint64_t size;
    int64_t modified; /* nanoseconds since 1970 */
    int64_t changed;  /* likewise, but it also moves when a program sets `modified` back */
} OsFileStatus;

/* The first follows links. The second describes a link itself. */
bool os_file_status(const char *path, OsFileStatus *status);
bool os_link_status(const char *path, OsFileStatus *status);
bool os_descriptor_status(int descriptor, OsFileStatus *status);

static inline bool os_is_same_file(const OsFileStatus *one, const OsFileStatus *other) {
    return one->volume == other->volume && one->number == other->number;
}

bool os_file_is_readable(const char *path);

/* A label is rowtap's extended attribute of a file, or on Windows its alternate stream. Setting it leaves
 * `modified` alone. The second gives its length, which is 0 if there is none. Not all file systems
 * have them. */
#define OS_LABEL_BYTES 3900 /* ext4 has one block for all of a file's attributes */
bool os_file_set_label(const char *path, const void *label, size_t length);
size_t os_file_get_label(const char *path, char label[OS_LABEL_BYTES]);

/* A descriptor that serves only os_descriptor_status, and follows the file wherever it is moved. Closing it
 * leaves the process's locks on the file alone. -1 on failure, or if the system has no such descriptor. */
int os_file_open_for_status(const char *path);

/* The bytes that this user may still write to the folder's disk; UINT64_MAX if that is not known. */
uint64_t os_free_space(const char *folder);

/* Opens a file that only its owner may read, and to which each write appends. -1 on failure. */
int os_file_open_log(const char *path);

/* Opens the regular file that `names` lead to from `folder`, for reading, or removes it. No link is followed,
 * and no step leads upwards. */
int os_file_open_beneath(const char *folder, const char *const *names, OsFileStatus *status);
bool os_file_remove_beneath(const char *folder, const char *const *names);

/* A file for reading and writing that has no name, so that nothing is left of it however the process ends.
 * A NULL `folder` is the system's temporary one. -1 on failure. */
int os_file_open_scratch(const char *folder);

/* A temporary file for a library that takes only a path. Each opening of `path`, which the caller frees,
 * reads from the start. The file lasts as long as the process, and has a name only where the system needs
 * one. */
int os_file_open_scratch_with_path(char **path);

/* Opens or makes a private file, and holds it until it is closed or the process ends. -1 if another
 * holds it. */
int os_file_hold(const char *path);

/* Writes all of the bytes, to a file or a pipe. */
bool os_file_write(int descriptor, const void *data, size_t length);

/* Sets disk space aside beyond the file's end, on file systems where that makes writing cheaper, and says
 * whether this is one. */
bool os_file_reserve(int descriptor, uint64_t start, uint64_t length);

/* Discards what was written or reserved past `size`, and writing goes on from there. */
bool os_file_end_at(int descriptor, uint64_t size);

/* Returns when what was written is on the disk. */
bool os_file_sync(int descriptor);

/* Lets the system reuse the memory that caches a file from `start` on, as far as that is on the disk. */
void os_file_uncache(int descriptor, uint64_t start);

/* Says that a part of a mapped file will not be read again, so that it need not stay in memory. */
void os_file_release_mapped(GMappedFile *mapping, size_t start, size_t end);
