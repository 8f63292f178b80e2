/* Replaces a file by renaming. On Linux the new file has no name until it is whole, so a killed process
 * leaves nothing. Elsewhere it is a locked temporary file, and abandoned ones are removed by the next
 * replacement. */
#include "os/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEMPORARY_PREFIX ".rowtap-"
#define TEMPORARY_SUFFIX ".tmp"
#define DESCRIPTORS_FOLDER "/proc/self/fd"

struct OsReplacement {
    char *path, *folder;
    char *temporary; /* the file's name so far, if it has one */
    int descriptor;
};

bool os_replacement_is_possible(const char *path) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        errno = EISDIR;
        return false;
    }
    /* Renaming would replace a file that its owner has protected. */
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat status;
    while (stat(folder, &status) != 0) {
        if (errno != ENOENT)
            return false;
        g_autofree char *missing = folder;
        folder = g_path_get_dirname(missing);
    }
    errno = ENOTDIR;
    return S_ISDIR(status.st_mode) && access(folder, W_OK | X_OK) == 0;
}

/* -1 where the system or the file system has no files without a name. */
static int open_unnamed(G_GNUC_UNUSED const char *folder) {
#ifdef O_TMPFILE
    if (access(DESCRIPTORS_FOLDER, X_OK) == 0)
        return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
#endif
    return -1;
}

static bool name_unnamed(int descriptor, const char *path) {
    g_autofree char *link = g_strdup_printf(DESCRIPTORS_FOLDER "/%d", descriptor);
    return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static char *temporary_name(const char *folder) {
    g_autofree char *unique = g_uuid_string_random();
    return g_strdup_printf("%s/" TEMPORARY_PREFIX "%s" TEMPORARY_SUFFIX, folder, unique);
}

/* A running export holds a lock on its file, so one with data and no lock was left by a killed process. */
static void remove_abandoned(const char *folder) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name = entries ? g_dir_read_name(entries) : NULL; name;
         name = g_dir_read_name(entries)) {
        if (!g_pattern_match_simple(TEMPORARY_PREFIX "*-*-*-*-*" TEMPORARY_SUFFIX, name))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        int descriptor = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (descriptor < 0)
            continue;
        if (lseek(descriptor, 0, SEEK_END) > 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0)
            unlink(path);
        close(descriptor);
    }
}

static bool create_temporary(OsReplacement *file) {
    file->descriptor = open_unnamed(file->folder);
    if (file->descriptor < 0) {
        remove_abandoned(file->folder);
        file->temporary = temporary_name(file->folder);
        file->descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file->descriptor < 0)
            return false;
        flock(file->descriptor, LOCK_EX);
    }
    /* A file that its owner had made private stays so. File systems without modes refuse this. */
    struct stat earlier;
    if (stat(file->path, &earlier) == 0) {
        bool has_group = fchown(file->descriptor, earlier.st_uid, earlier.st_gid) == 0 ||
                         fchown(file->descriptor, (uid_t)-1, earlier.st_gid) == 0;
        fchmod(file->descriptor, earlier.st_mode & (has_group ? 0777 : 0707));
    }
    return true;
}

OsReplacement *os_replacement_begin(const char *path) {
    OsReplacement *file = g_new(OsReplacement, 1);
    *file = (OsReplacement){.path = g_strdup(path), .folder = g_path_get_dirname(path), .descriptor = -1};
    if (g_mkdir_with_parents(file->folder, 0777) == 0 && create_temporary(file))
        return file;
    int fault = errno;
    os_replacement_free(file);
    errno = fault;
    return NULL;
}

int os_replacement_descriptor(const OsReplacement *file) {
    return file->descriptor;
}

/* Makes the new name last too. The file is whole either way, so a refusal is no failure. */
static void sync_folder(const char *folder) {
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

static bool take_name(OsReplacement *file) {
    if (!file->temporary) {
        file->temporary = temporary_name(file->folder);
        if (!name_unnamed(file->descriptor, file->temporary))
            return false;
    }
    if (rename(file->temporary, file->path) != 0)
        return false;
    g_clear_pointer(&file->temporary, g_free);
    return true;
}

/* A link, unlike a renaming, fails if the name is taken. A file system without links can only be
 * asked first. */
static bool take_free_name(OsReplacement *file) {
    if (!file->temporary)
        return name_unnamed(file->descriptor, file->path);
    if (link(file->temporary, file->path) == 0)
        return true;
    bool is_taken = errno == EEXIST || access(file->path, F_OK) == 0;
    errno = EEXIST;
    return !is_taken && take_name(file);
}

bool os_replacement_publish(OsReplacement *file, bool may_replace) {
    if (!(may_replace ? take_name(file) : take_free_name(file)))
        return false;
    sync_folder(file->folder);
    return true;
}

void os_replacement_free(OsReplacement *file) {
    if (!file)
        return;
    if (file->temporary)
        unlink(file->temporary);
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->temporary);
    g_free(file->folder);
    g_free(file->path);
    g_free(file);
}

bool os_create_like(const char *path, const char *model) {
    struct stat wanted;
    if (stat(model, &wanted) != 0 || !(wanted.st_mode & S_IWUSR))
        return false;
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *folder = g_path_get_dirname(path);
    int descriptor = open_unnamed(folder);
    bool is_unnamed = descriptor >= 0;
    if (!is_unnamed && geteuid() == wanted.st_uid)
        descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, wanted.st_mode & 0777);
    if (descriptor < 0)
        return false;
    bool is_alike = fchmod(descriptor, wanted.st_mode & 0777) == 0 &&
                    fchown(descriptor, wanted.st_uid, wanted.st_gid) == 0;
    bool is_made = !is_unnamed || (is_alike && name_unnamed(descriptor, path));
    close(descriptor);
    return is_made;
}
