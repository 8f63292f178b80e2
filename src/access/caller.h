/* Says who is asking, and what they may touch. The transport makes it, and it lasts as long as the call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name;           /* owns its jobs; NULL for the local user */
    const char *const *sources; /* the names it may use, NULL-terminated; NULL for all */
    const char *const *roots;   /* folders that a local client offers; may be NULL */
    /* For a remote caller: the only folder that it may use, the bytes that it may keep there (0 is no
     * limit), and the URL at which that folder is served. */
    const char *folder;
    uint64_t quota;
    const char *download_base;
    bool is_unconfined; /* a person at the command line, whose paths may lie anywhere */
} Caller;

#define CALLER_PERSON ((Caller){.is_unconfined = true})
