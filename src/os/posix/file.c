/* Files on POSIX systems. */
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#endif

#define LABEL_NAME "user.rowtap"
#define NO_LINK_FLAGS (O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
/* The system maps more than the page that was touched, but not across this alignment. */
#define MAPPED_TOGETHER ((size_t)2 << 20)

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
/* The cross compiler lacks <sys/xattr.h>. */
#define XATTR_NOFOLLOW 1
ssize_t getxattr(const char *path, const char *name, void *value, size_t size, uint32_t at, int options);
int setxattr(const char *path, const char *name, const void *value, size_t size, uint32_t at, int options);
#endif

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

static bool describe(const struct stat *found, OsFileStatus *status) {
    *status = (OsFileStatus){.kind = S_ISREG(found->st_mode)   ? OS_FILE_REGULAR
                                     : S_ISDIR(found->st_mode) ? OS_FILE_FOLDER
                                                               : OS_FILE_OTHER,
                             .volume = (uint64_t)found->st_dev,
                             .number = found->st_ino,
                             .size = (uint64_t)found->st_size,
                             .modified = nanoseconds(found->st_mtim),
                             .changed = nanoseconds(found->st_ctim)};
    return true;
}

bool os_file_status(const char *path, OsFileStatus *status) {
    struct stat found;
    return stat(path, &found) == 0 && describe(&found, status);
}

bool os_link_status(const char *path, OsFileStatus *status) {
    struct stat found;
    return lstat(path, &found) == 0 && describe(&found, status);
}

bool os_descriptor_status(int descriptor, OsFileStatus *status) {
    struct stat found;
    return fstat(descriptor, &found) == 0 && describe(&found, status);
}

bool os_file_is_readable(const char *path) {
    return access(path, R_OK) == 0;
}

bool os_file_set_label(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED const void *label,
                       G_GNUC_UNUSED size_t length) {
#if defined(__linux__)
    return lsetxattr(path, LABEL_NAME, label, length, 0) == 0;
#elif defined(__APPLE__)
    return setxattr(path, LABEL_NAME, label, length, 0, XATTR_NOFOLLOW) == 0;
#else
    return false;
#endif
}

size_t os_file_get_label(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED char label[OS_LABEL_BYTES]) {
    ssize_t length = 0;
#if defined(__linux__)
    length = getxattr(path, LABEL_NAME, label, OS_LABEL_BYTES);
#elif defined(__APPLE__)
    length = getxattr(path, LABEL_NAME, label, OS_LABEL_BYTES, 0, 0);
#endif
    return (size_t)MAX(length, 0);
}

int os_file_open_for_status(G_GNUC_UNUSED const char *path) {
#ifdef O_PATH
    return open(path, O_PATH | O_CLOEXEC);
#else
    errno = ENOTSUP;
    return -1;
#endif
}

uint64_t os_free_space(const char *folder) {
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : UINT64_MAX;
}

int os_file_open_log(const char *path) {
    return open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
}

static void close_keeping_errno(int descriptor) {
    int saved = errno;
    close(descriptor);
    errno = saved;
}

/* Opens the folder that holds the last of `names`, a step at a time, and leaves `names` at that last one. */
static int open_parent(const char *folder, const char *const **names) {
    int descriptor = open(folder, NO_LINK_FLAGS | O_DIRECTORY);
    for (; descriptor >= 0 && (*names)[1]; ++*names) {
        errno = ENOENT;
        int next = g_str_equal(**names, "..") ? -1 : openat(descriptor, **names, NO_LINK_FLAGS | O_DIRECTORY);
        close_keeping_errno(descriptor);
        descriptor = next;
    }
    return descriptor;
}

int os_file_open_beneath(const char *folder, const char *const *names, OsFileStatus *status) {
    int parent = open_parent(folder, &names);
    if (parent < 0)
        return -1;
    int descriptor = openat(parent, *names, NO_LINK_FLAGS);
    close_keeping_errno(parent);
    if (descriptor < 0)
        return -1;
    /* Only the opening had to be non-blocking, in case the file was a pipe. */
    if (os_descriptor_status(descriptor, status) && status->kind == OS_FILE_REGULAR &&
        fcntl(descriptor, F_SETFL, 0) == 0)
        return descriptor;
    close(descriptor);
    errno = ENOENT;
    return -1;
}

bool os_file_remove_beneath(const char *folder, const char *const *names) {
    int parent = open_parent(folder, &names);
    if (parent < 0)
        return false;
    bool is_removed = unlinkat(parent, *names, 0) == 0;
    close_keeping_errno(parent);
    return is_removed;
}

int os_file_open_scratch(const char *folder) {
    g_autofree char *path = g_build_filename(folder ? folder : g_get_tmp_dir(), ".rowtap-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0 || unlink(path) == 0)
        return descriptor;
    close_keeping_errno(descriptor);
    return -1;
}

/* /dev/fd would not do: on macOS and the BSDs, all who open it share one position in the file. */
int os_file_open_scratch_with_path(char **path) {
    *path = g_build_filename(g_get_tmp_dir(), ".rowtap-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(*path, O_RDWR | O_CLOEXEC, 0600);
    g_autofree char *alias = g_strdup_printf("/proc/self/fd/%d", descriptor);
    if (descriptor >= 0 && os_file_is_readable(alias) && unlink(*path) == 0) {
        g_free(*path);
        *path = g_steal_pointer(&alias);
    }
    return descriptor;
}

int os_file_hold(const char *path) {
    int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        return descriptor;
    close_keeping_errno(descriptor);
    return -1;
}

bool os_file_write(int descriptor, const void *data, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t written = write(descriptor, (const char *)data + done, length - done);
        if (written < 0 && errno == EAGAIN) /* a pipe that its other user made non-blocking */
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

/* ext4 otherwise books each block as it is written. XFS looks ahead by itself, and Btrfs would stop
 * compressing. */
bool os_file_reserve(G_GNUC_UNUSED int descriptor, G_GNUC_UNUSED uint64_t start,
                     G_GNUC_UNUSED uint64_t length) {
#ifdef __linux__
    struct statfs disk;
    if (fstatfs(descriptor, &disk) == 0 && disk.f_type == EXT4_SUPER_MAGIC) {
        (void)fallocate(descriptor, FALLOC_FL_KEEP_SIZE, (off_t)start,
                        (off_t)length); /* may get only a part */
        return true;
    }
#endif
    return false;
}

bool os_file_end_at(int descriptor, uint64_t size) {
    return ftruncate(descriptor, (off_t)size) == 0 && lseek(descriptor, (off_t)size, SEEK_SET) >= 0;
}

bool os_file_sync(int descriptor) {
    return fsync(descriptor) == 0;
}

void os_file_uncache(int descriptor G_GNUC_UNUSED, uint64_t start G_GNUC_UNUSED) {
#ifdef POSIX_FADV_DONTNEED
    posix_fadvise(descriptor, (off_t)start, 0, POSIX_FADV_DONTNEED);
#endif
}

void os_file_release_mapped(GMappedFile *mapping, size_t start, size_t end) {
    start -= start % MAPPED_TOGETHER;
    madvise(g_mapped_file_get_contents(mapping) + start, end - start, MADV_DONTNEED);
}
