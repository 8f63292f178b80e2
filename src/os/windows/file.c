/* Files on Windows. */
#include "os/file.h"

#include "os/windows/native.h"

#include <errno.h>
#include <sddl.h>

#define TICKS_UNTIL_1970 INT64_C(116444736000000000)
#define LONGEST_WRITE ((size_t)16 << 20)
#define NAMED_SCRATCH_SUFFIX ".scratch"

static int64_t nanoseconds(LARGE_INTEGER ticks) {
    return (int64_t)((uint64_t)(ticks.QuadPart - TICKS_UNTIL_1970) * 100);
}

static bool is_link(HANDLE file, DWORD attributes) {
    FILE_ATTRIBUTE_TAG_INFO reparse = {0};
    if (attributes & FILE_ATTRIBUTE_REPARSE_POINT)
        GetFileInformationByHandleEx(file, FileAttributeTagInfo, &reparse, sizeof reparse);
    return native_is_link(attributes, reparse.ReparseTag);
}

static bool describe(HANDLE file, OsFileStatus *status) {
    BY_HANDLE_FILE_INFORMATION found;
    FILE_BASIC_INFO times;
    if (GetFileType(file) == FILE_TYPE_CHAR || GetFileType(file) == FILE_TYPE_PIPE) {
        *status = (OsFileStatus){.kind = OS_FILE_OTHER};
        return true;
    }
    if (!GetFileInformationByHandle(file, &found) ||
        !GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times))
        return native_fail();
    *status = (OsFileStatus){
        .kind = is_link(file, found.dwFileAttributes)               ? OS_FILE_OTHER
                : found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? OS_FILE_FOLDER
                                                                    : OS_FILE_REGULAR,
        .volume = found.dwVolumeSerialNumber,
        .number = (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow,
        .size = (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
        .modified = nanoseconds(times.LastWriteTime),
        /* FAT keeps no time of change. */
        .changed = nanoseconds(times.ChangeTime.QuadPart ? times.ChangeTime : times.LastWriteTime)};
    return true;
}

static HANDLE open_existing(const char *path, DWORD access, DWORD flags) {
    return native_open(path, access, NATIVE_SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags,
                       NULL);
}

static bool describe_path(const char *path, DWORD flags, OsFileStatus *status) {
    HANDLE file = open_existing(path, FILE_READ_ATTRIBUTES, flags);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    bool is_described = describe(file, status);
    CloseHandle(file);
    return is_described;
}

bool os_file_status(const char *path, OsFileStatus *status) {
    return describe_path(path, 0, status);
}

bool os_link_status(const char *path, OsFileStatus *status) {
    return describe_path(path, FILE_FLAG_OPEN_REPARSE_POINT, status);
}

bool os_descriptor_status(int descriptor, OsFileStatus *status) {
    errno = EBADF;
    return descriptor >= 0 && describe(native_handle(descriptor), status);
}

bool os_file_is_readable(const char *path) {
    HANDLE file = open_existing(path, GENERIC_READ, 0);
    return file != INVALID_HANDLE_VALUE && CloseHandle(file);
}

/* Where there are no streams, as under Wine, that name could make a file of its own. */
static HANDLE open_label(const char *path, DWORD access, DWORD creation) {
    HANDLE file = open_existing(path, FILE_READ_ATTRIBUTES, 0);
    if (file == INVALID_HANDLE_VALUE)
        return file;
    DWORD features = 0;
    GetVolumeInformationByHandleW(file, NULL, 0, NULL, NULL, &features, NULL, 0);
    CloseHandle(file);
    g_autofree char *stream = g_strconcat(path, ":rowtap", NULL);
    return features & FILE_NAMED_STREAMS
               ? native_open(stream, access, NATIVE_SHARE_ALL, creation, FILE_ATTRIBUTE_NORMAL, NULL)
               : INVALID_HANDLE_VALUE;
}

bool os_file_set_label(const char *path, const void *label, size_t length) {
    OsFileStatus status;
    HANDLE stream =
        os_file_status(path, &status) ? open_label(path, GENERIC_WRITE, OPEN_ALWAYS) : INVALID_HANDLE_VALUE;
    if (stream == INVALID_HANDLE_VALUE)
        return false;
    uint64_t ticks = (uint64_t)(status.modified / 100 + TICKS_UNTIL_1970);
    bool is_set = WriteFile(stream, label, (DWORD)length, &(DWORD){0}, NULL) && SetEndOfFile(stream) &&
                  SetFileTime(stream, NULL, NULL, &(FILETIME){(DWORD)ticks, (DWORD)(ticks >> 32)});
    CloseHandle(stream);
    return is_set;
}

size_t os_file_get_label(const char *path, char label[OS_LABEL_BYTES]) {
    HANDLE stream = open_label(path, GENERIC_READ, OPEN_EXISTING);
    if (stream == INVALID_HANDLE_VALUE)
        return 0;
    DWORD length = 0;
    ReadFile(stream, label, OS_LABEL_BYTES, &length, NULL);
    CloseHandle(stream);
    return length;
}

int os_file_open_for_status(const char *path) {
    return native_descriptor(open_existing(path, FILE_READ_ATTRIBUTES, 0));
}

uint64_t os_free_space(const char *folder) {
    g_autofree char *closed = g_strconcat(folder, "/", NULL); /* a share's name needs the slash */
    g_autofree wchar_t *path = native_path(closed);
    ULARGE_INTEGER bytes;
    return GetDiskFreeSpaceExW(path, &bytes, NULL, NULL) ? bytes.QuadPart : UINT64_MAX;
}

/* Permissions for this user alone, to be freed with LocalFree. NULL on failure. */
static void *private_permissions(void) {
    struct {
        TOKEN_USER user;
        BYTE room[SECURITY_MAX_SID_SIZE];
    } token;
    char *user;
    if (!GetTokenInformation(GetCurrentProcessToken(), TokenUser, &token, sizeof token, &(DWORD){0}) ||
        !ConvertSidToStringSidA(token.user.User.Sid, &user))
        return NULL;
    g_autofree char *text = g_strdup_printf("D:P(A;;FRFWSD;;;%s)", user);
    LocalFree(user);
    void *security;
    return ConvertStringSecurityDescriptorToSecurityDescriptorA(text, SDDL_REVISION_1, &security, NULL)
               ? security
               : NULL;
}

static int open_private(const char *path, DWORD access, DWORD sharing, DWORD creation, DWORD flags) {
    void *security = private_permissions();
    if (!security) {
        native_fail();
        return -1;
    }
    HANDLE file = native_open(path, access, sharing, creation, flags, security);
    LocalFree(security);
    return native_descriptor(file);
}

int os_file_open_log(const char *path) {
    return open_private(path, FILE_APPEND_DATA | SYNCHRONIZE, NATIVE_SHARE_ALL, OPEN_ALWAYS, 0);
}

static void release(void *handle) {
    CloseHandle(handle);
}

/* A disk that is not Windows's own may show a link by its name, and yet open what it leads to. */
static bool hides_link(const char *path, HANDLE opened) {
    g_autofree wchar_t *name = native_path(path);
    FILE_BASIC_INFO found;
    return !GetFileInformationByHandleEx(opened, FileBasicInfo, &found, sizeof found) ||
           GetFileAttributesW(name) & ~found.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT;
}

/* The path that `names` lead to. Each folder on the way is added to `held`, and until that is freed none can
 * be swapped for a link. */
static char *hold_parents(const char *folder, const char *const *names, GPtrArray *held) {
    g_autoptr(GString) path = g_string_new(folder);
    for (; *names; names++) {
        HANDLE parent = native_open(path->str, FILE_LIST_DIRECTORY | FILE_READ_ATTRIBUTES,
                                    FILE_SHARE_READ | FILE_SHARE_WRITE, OPEN_EXISTING,
                                    FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, NULL);
        if (parent == INVALID_HANDLE_VALUE)
            return NULL;
        g_ptr_array_add(held, parent);
        OsFileStatus status;
        if (!describe(parent, &status) || status.kind != OS_FILE_FOLDER || hides_link(path->str, parent) ||
            !native_is_plain_name(*names)) {
            errno = ENOENT;
            return NULL;
        }
        g_string_append_printf(path, "/%s", *names);
    }
    return g_strdup(path->str);
}

int os_file_open_beneath(const char *folder, const char *const *names, OsFileStatus *status) {
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(release);
    g_autofree char *path = hold_parents(folder, names, held);
    OsFileStatus named;
    if (!path || !os_link_status(path, &named))
        return -1;
    int descriptor =
        named.kind == OS_FILE_REGULAR ? native_descriptor(open_existing(path, GENERIC_READ, 0)) : -1;
    if (os_descriptor_status(descriptor, status) && os_is_same_file(status, &named))
        return descriptor;
    if (descriptor >= 0)
        g_close(descriptor, NULL);
    errno = ENOENT;
    return -1;
}

static bool remove_file(const char *path) {
    g_autofree wchar_t *name = native_path(path);
    return DeleteFileW(name) || native_fail();
}

bool os_file_remove_beneath(const char *folder, const char *const *names) {
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(release);
    g_autofree char *path = hold_parents(folder, names, held);
    return path && remove_file(path);
}

static char *scratch_name(const char *folder, const char *suffix) {
    g_autofree char *unique = g_uuid_string_random();
    return g_strconcat(folder, "\\.rowtap-", unique, suffix, NULL);
}

int os_file_open_scratch(const char *folder) {
    g_autofree char *path = scratch_name(folder ? folder : g_get_tmp_dir(), ".tmp");
    return open_private(path, GENERIC_READ | GENERIC_WRITE, 0, CREATE_NEW,
                        FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
}

/* A file that a running process holds cannot be removed, so this takes only those of ended ones. */
static void remove_named_scratch(void) {
    g_autoptr(GDir) entries = g_dir_open(g_get_tmp_dir(), 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_pattern_match_simple(".rowtap-*-*-*-*-*" NAMED_SCRATCH_SUFFIX, name))
            continue;
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), name, NULL);
        remove_file(path);
    }
}

/* fopen cannot open a file that is set to vanish, so this one stays until the next process needs one. */
int os_file_open_scratch_with_path(char **path) {
    remove_named_scratch();
    *path = scratch_name(g_get_tmp_dir(), NAMED_SCRATCH_SUFFIX);
    return open_private(*path, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ, CREATE_NEW,
                        FILE_ATTRIBUTE_TEMPORARY);
}

int os_file_hold(const char *path) {
    return open_private(path, GENERIC_READ | GENERIC_WRITE, 0, OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL);
}

bool os_file_write(int descriptor, const void *data, size_t length) {
    DWORD written;
    for (size_t done = 0; done < length; done += written)
        if (!WriteFile(native_handle(descriptor), (const char *)data + done,
                       (DWORD)MIN(length - done, LONGEST_WRITE), &written, NULL))
            return native_fail();
    return true;
}

bool os_file_reserve(G_GNUC_UNUSED int descriptor, G_GNUC_UNUSED uint64_t start,
                     G_GNUC_UNUSED uint64_t length) {
    return false;
}

bool os_file_end_at(int descriptor, uint64_t size) {
    HANDLE file = native_handle(descriptor);
    return (SetFilePointerEx(file, (LARGE_INTEGER){.QuadPart = (LONGLONG)size}, NULL, FILE_BEGIN) &&
            SetEndOfFile(file)) ||
           native_fail();
}

bool os_file_sync(int descriptor) {
    return FlushFileBuffers(native_handle(descriptor)) || native_fail();
}

void os_file_uncache(int descriptor G_GNUC_UNUSED, uint64_t start G_GNUC_UNUSED) {}

/* Unlocking pages that are not locked takes them out of the working set. */
void os_file_release_mapped(GMappedFile *mapping, size_t start, size_t end) {
    VirtualUnlock(g_mapped_file_get_contents(mapping) + start, end - start);
}
