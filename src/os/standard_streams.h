/* Standard input and output as the channel to the program that started this one: plain bytes, with blocking
 * calls that another thread can interrupt. One thread reads, and one writes, at a time. */
#pragma once

#include "os/wait.h"

typedef struct OsStreams OsStreams;

/* From now on, whatever a library prints to standard output goes to standard error. NULL on failure, with
 * errno set. */
OsStreams *os_streams_take(void);
void os_streams_free(OsStreams *streams);

/* These give the bytes moved, 0 if they were interrupted, or -1 once the stream has ended or failed. */
ptrdiff_t os_streams_read(OsStreams *streams, void *data, size_t room);
ptrdiff_t os_streams_write(OsStreams *streams, const void *data, size_t length);

/* Whether a short write would not block. */
bool os_streams_can_write(OsStreams *streams);

/* These interrupt a call that is blocked now. One that is only about to block is missed, so call them again
 * until it has returned. */
void os_streams_interrupt_read(OsStreams *streams);
void os_streams_interrupt_write(OsStreams *streams);

/* For os_wait. It is ready once the other program has closed the input. */
OsWaited os_streams_input_end(const OsStreams *streams);
