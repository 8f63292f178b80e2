/* What the other files for Windows share. */
#include "os/windows/native.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>

/* The C library has no text for some of these. */
static const struct {
    DWORD code;
    int fault;
    const char *text;
} FAULTS[] = {
    {ERROR_FILE_NOT_FOUND, ENOENT, NULL},
    {ERROR_PATH_NOT_FOUND, ENOENT, NULL},
    {ERROR_INVALID_DRIVE, ENOENT, NULL},
    {ERROR_BAD_NETPATH, ENOENT, NULL},
    {ERROR_BAD_NET_NAME, ENOENT, NULL},
    {ERROR_DIRECTORY, ENOTDIR, NULL},
    {ERROR_INVALID_NAME, EINVAL, NULL},
    {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG, NULL},
    {ERROR_ACCESS_DENIED, EACCES, NULL},
    {ERROR_WRITE_PROTECT, EROFS, NULL},
    {ERROR_FILE_EXISTS, EEXIST, NULL},
    {ERROR_ALREADY_EXISTS, EEXIST, NULL},
    {ERROR_DISK_FULL, ENOSPC, NULL},
    {ERROR_HANDLE_DISK_FULL, ENOSPC, NULL},
    {ERROR_FILE_TOO_LARGE, EFBIG, NULL},
    {ERROR_TOO_MANY_OPEN_FILES, EMFILE, NULL},
    {ERROR_NOT_ENOUGH_MEMORY, ENOMEM, NULL},
    {ERROR_INVALID_HANDLE, EBADF, NULL},
    {ERROR_BROKEN_PIPE, EPIPE, NULL},
    {ERROR_NO_DATA, EPIPE, NULL},
    {ERROR_PIPE_NOT_CONNECTED, EPIPE, NULL},
    {ERROR_SHARING_VIOLATION, ETXTBSY, "Another program has the file open"},
    {ERROR_LOCK_VIOLATION, ETXTBSY, NULL},
    {ERROR_CANT_RESOLVE_FILENAME, ELOOP, "Too many links"},
    {WSAEWOULDBLOCK, EAGAIN, NULL},
    {WSAEACCES, EACCES, NULL},
    {WSAEMFILE, EMFILE, NULL},
    {WSAESHUTDOWN, EPIPE, NULL},
    {WSAEADDRINUSE, EADDRINUSE, "Address already in use"},
    {WSAEADDRNOTAVAIL, EADDRNOTAVAIL, "This machine has no such address"},
    {WSAECONNRESET, ECONNRESET, "Connection reset by peer"},
    {WSAECONNABORTED, ECONNABORTED, "Connection aborted"},
    {WSAENETRESET, ETIMEDOUT, "Connection timed out"},
    {WSAETIMEDOUT, ETIMEDOUT, NULL},
};

bool native_fail(void) {
    DWORD code = GetLastError();
    errno = EIO;
    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS); i++)
        if (FAULTS[i].code == code)
            errno = FAULTS[i].fault;
    return false;
}

/* The linker sends each call of g_strerror here. */
const char *__real_g_strerror(int fault);
const char *__wrap_g_strerror(int fault) {
    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS); i++)
        if (FAULTS[i].fault == fault && FAULTS[i].text)
            return FAULTS[i].text;
    return __real_g_strerror(fault);
}

wchar_t *native_path(const char *path) {
    g_autofree wchar_t *given = g_utf8_to_utf16(path, -1, NULL, NULL, NULL);
    DWORD room = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
    g_autofree wchar_t *full = g_new0(wchar_t, room + 1);
    if (!room || GetFullPathNameW(given, room, full, NULL) >= room)
        return g_new0(wchar_t, 1);
    if (wcsncmp(full, L"\\\\?\\", 4) == 0 || wcsncmp(full, L"\\\\.\\", 4) == 0)
        return g_steal_pointer(&full);
    bool is_share = full[0] == L'\\';
    wchar_t *prefixed = g_new(wchar_t, room + sizeof "\\\\?\\UNC");
    return wcscat(wcscpy(prefixed, is_share ? L"\\\\?\\UNC" : L"\\\\?\\"), full + is_share);
}

HANDLE native_open(const char *path, DWORD access, DWORD sharing, DWORD creation, DWORD flags,
                   void *security) {
    g_autofree wchar_t *name = native_path(path);
    SECURITY_ATTRIBUTES attributes = {sizeof attributes, security, .bInheritHandle = FALSE};
    HANDLE file = CreateFileW(name, access, sharing, &attributes, creation, flags, NULL);
    if (file == INVALID_HANDLE_VALUE)
        native_fail();
    return file;
}

int native_descriptor(HANDLE file) {
    if (file == INVALID_HANDLE_VALUE)
        return -1;
    int descriptor = _open_osfhandle((intptr_t)file, _O_BINARY | _O_NOINHERIT);
    if (descriptor < 0)
        CloseHandle(file);
    return descriptor;
}

HANDLE native_handle(int descriptor) {
    return descriptor < 0 ? INVALID_HANDLE_VALUE : (HANDLE)_get_osfhandle(descriptor);
}

/* A colon begins a stream's name, and a closing dot or space is dropped. A device's name counts in any
 * folder, and with any extension. */
bool native_is_plain_name(const char *name) {
    static const char odd[] = "[\\x00-\\x1f<>:\"/\\\\|?*]|[. ]$|"
                              "^(CON|PRN|AUX|NUL|CONIN\\$|CONOUT\\$|(COM|LPT)[0-9¹²³]) *(\\.|$)";
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern, g_regex_new(odd, G_REGEX_CASELESS, 0, NULL));
    return *name && pattern && g_utf8_validate(name, -1, NULL) && !g_regex_match(pattern, name, 0, NULL);
}

/* Other reparse points, such as OneDrive's, are the files themselves. One that hides its tag may be
 * a link. */
bool native_is_link(DWORD attributes, DWORD tag) {
    return attributes & FILE_ATTRIBUTE_REPARSE_POINT && (!tag || IsReparseTagNameSurrogate(tag));
}
