/* The process's resources on POSIX systems. */
#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#include <pthread.h>
#endif

#define KEPT_FREE_BYTES (4 << 20)
#define USUAL_STACK_BYTES ((size_t)8 << 20)
#define SPARING_STACK_BYTES ((size_t)2 << 20)

static uint64_t read_limit(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    uint64_t limit = g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoull(text, NULL, 10) : 0;
    return limit ? limit : UINT64_MAX; /* "max" reads as 0 */
}

/* Linux: the limits of the process's control group and of those above it. */
static uint64_t control_group_limit(void) {
    static const char root[] = "/sys/fs/cgroup";
    uint64_t limit = read_limit(root, "memory/memory.limit_in_bytes"); /* version 1, in a container */
    g_autofree char *groups = NULL;
    const char *own =
        g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL) ? strstr(groups, "0::/") : NULL;
    g_autofree char *folder =
        g_strdup_printf("%s%.*s/", root, own ? (int)strcspn(own + 3, "\n") : 0, own ? own + 3 : "");
    for (char *slash; (slash = strrchr(folder + strlen(root), '/'));) {
        *slash = '\0';
        uint64_t group_limit = read_limit(folder, "memory.max");
        limit = MIN(limit, group_limit);
    }
    return limit;
}

uint64_t os_memory_limit(void) {
    static _Atomic uint64_t known;
    if (known)
        return known;
    uint64_t limit = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    static const int resources[] = {RLIMIT_AS, RLIMIT_DATA};
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++) {
        struct rlimit resource;
        if (getrlimit(resources[i], &resource) == 0)
            limit = MIN(limit, resource.rlim_cur);
    }
    uint64_t group_limit = control_group_limit();
    known = MIN(limit, group_limit);
    return known;
}

/* Linux lists the process's sizes in pages. Reading them allocates nothing, unlike a trial allocation, which
 * could make another thread's fail. */
static uint64_t mapped_bytes(int field) {
    char text[160] = "";
    int descriptor = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    G_GNUC_UNUSED ssize_t length = read(descriptor, text, sizeof text - 1);
    close(descriptor);
    uint64_t pages = 0;
    for (char *at = text; field >= 0; field--)
        pages = g_ascii_strtoull(at, &at, 10);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

uint64_t os_address_space_left(void) {
    static const struct { int resource, field; } limits[] = {{RLIMIT_AS, 0}, {RLIMIT_DATA, 5}};
    uint64_t left = UINT64_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        struct rlimit limit;
        if (getrlimit(limits[i].resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
            continue;
        uint64_t used = mapped_bytes(limits[i].field);
        left = MIN(left, limit.rlim_cur > used ? limit.rlim_cur - used : 0);
    }
    return left;
}

void os_return_free_memory(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void os_spare_memory(void) {
#ifdef M_ARENA_MAX
    /* Left alone, both rise with the largest block freed, to 32 and 64 MiB for each thread's arena. */
    mallopt(M_MMAP_THRESHOLD, KEPT_FREE_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
    pthread_attr_t defaults;
    size_t stack_bytes = 0;
    if (os_address_space_left() == UINT64_MAX || pthread_getattr_default_np(&defaults) != 0)
        return;
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    /* Any other size is the user's choice. */
    if (pthread_attr_getstacksize(&defaults, &stack_bytes) == 0 && stack_bytes == USUAL_STACK_BYTES &&
        pthread_attr_setstacksize(&defaults, SPARING_STACK_BYTES) == 0)
        pthread_setattr_default_np(&defaults);
    pthread_attr_destroy(&defaults);
#endif
}

void os_allow_descriptors(unsigned count) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < count) {
        limit.rlim_cur = MIN(count, limit.rlim_max);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

void os_random_bytes(void *bytes, size_t count) {
    if (getentropy(bytes, count) != 0)
        g_error("The system gives no random bytes: %s", g_strerror(errno));
}

char *os_program_folder(void) {
    char program[PATH_MAX] = "/proc/self/exe", resolved[PATH_MAX];
#ifdef __APPLE__
    _NSGetExecutablePath(program, &(uint32_t){sizeof program});
#else
    /* The link still says where the program was after an upgrade has replaced it. */
    g_autofree char *target = g_file_read_link(program, NULL);
    if (target)
        return g_path_get_dirname(target);
#endif
    return realpath(program, resolved) ? g_path_get_dirname(resolved) : NULL;
}
