/* What the system gives this process: memory, descriptors and randomness. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The smallest of the machine's memory, the process's limits and its container's, in bytes. */
uint64_t os_memory_limit(void);

/* How many more bytes the process may map before an allocation fails. Libraries and thread stacks count too.
 * UINT64_MAX unless the process has a limit of that kind. */
uint64_t os_address_space_left(void);

/* Bounds the freed memory that the allocator keeps. Under a limit on the address space, also makes threads
 * cheaper: by default each reserves 8 MiB of it for a stack, and 64 MiB in the allocator. Call it before any
 * thread starts. */
void os_spare_memory(void);

/* Gives freed memory back to the system, where the allocator would keep it for threads that have ended. */
void os_return_free_memory(void);

/* Raises the limit of open files and sockets towards `count`, as far as is allowed. */
void os_allow_descriptors(unsigned count);

/* Up to 256 bytes that nobody can guess. A system that has none cannot run rowtap safely, so that aborts. */
void os_random_bytes(void *bytes, size_t count);

/* The folder of the program's own file, with links followed; NULL if that cannot be told. */
char *os_program_folder(void);
