/* The process's resources on Windows. */
#include "os/process.h"

#include "os/windows/native.h"

#include <bcrypt.h>

uint64_t os_memory_limit(void) {
    static _Atomic uint64_t known;
    if (known)
        return known;
    MEMORYSTATUSEX machine = {.dwLength = sizeof machine};
    uint64_t limit = GlobalMemoryStatusEx(&machine) ? machine.ullTotalPhys : UINT64_MAX;
    /* A container is a job. */
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {0};
    QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL);
    if (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_PROCESS_MEMORY)
        limit = MIN(limit, job.ProcessMemoryLimit);
    if (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY)
        limit = MIN(limit, job.JobMemoryLimit);
    return known = limit;
}

/* Windows limits neither a process's address space nor its sockets. */
uint64_t os_address_space_left(void) {
    return UINT64_MAX;
}

void os_spare_memory(void) {}

void os_return_free_memory(void) {}

void os_allow_descriptors(G_GNUC_UNUSED unsigned count) {}

void os_random_bytes(void *bytes, size_t count) {
    if (BCryptGenRandom(NULL, bytes, (ULONG)count, BCRYPT_USE_SYSTEM_PREFERRED_RNG) != 0)
        g_error("The system gives no random bytes.");
}

char *os_program_folder(void) {
    g_autofree wchar_t *wide = g_new(wchar_t, G_MAXINT16);
    DWORD length = GetModuleFileNameW(NULL, wide, G_MAXINT16);
    g_autofree char *program = length ? g_utf16_to_utf8(wide, (glong)length, NULL, NULL, NULL) : NULL;
    return program ? g_path_get_dirname(program) : NULL;
}
