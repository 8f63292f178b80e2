/* The standard streams on Windows. They may be pipes, files or a console, and no one call interrupts all of
 * those. So each has a thread that does the blocking, and that the process may leave behind as it ends. */
#include "os/standard_streams.h"

#include "os/stop_signal.h"
#include "os/windows/native.h"

#include <errno.h>
#include <io.h>

#define CHUNK_BYTES 65536
#define READ_AHEAD_BYTES (16 * CHUNK_BYTES) /* the input's end is seen only after what comes before it */
#define LAST_WRITE_PATIENCE G_TIME_SPAN_SECOND

typedef struct {
    HANDLE handle;
    GMutex lock; /* guards the rest */
    GCond changed;
    GByteArray *waiting;
    unsigned interruptions;
    bool has_ended;
} PumpedStream;

struct OsStreams {
    PumpedStream input, output;
    OsWakeup input_end;
};

static void *pump_input(void *data) {
    OsStreams *streams = data;
    PumpedStream *input = &streams->input;
    g_autofree guint8 *chunk = g_malloc(CHUNK_BYTES);
    for (bool is_open = true; is_open;) {
        DWORD count = 0;
        /* No bytes mean the end, except in an open pipe, which passes on an empty write. */
        is_open = ReadFile(input->handle, chunk, CHUNK_BYTES, &count, NULL) &&
                  (count || PeekNamedPipe(input->handle, NULL, 0, NULL, NULL, NULL));
        g_mutex_lock(&input->lock);
        g_byte_array_append(input->waiting, chunk, count);
        input->has_ended = !is_open;
        g_cond_broadcast(&input->changed);
        while (is_open && input->waiting->len >= READ_AHEAD_BYTES)
            g_cond_wait(&input->changed, &input->lock);
        g_mutex_unlock(&input->lock);
    }
    os_wakeup_raise(&streams->input_end);
    return NULL;
}

/* Nobody else touches the waiting bytes until they are gone. */
static void *pump_output(void *data) {
    PumpedStream *output = data;
    for (bool is_open = true; is_open;) {
        g_mutex_lock(&output->lock);
        while (!output->waiting->len)
            g_cond_wait(&output->changed, &output->lock);
        g_mutex_unlock(&output->lock);
        DWORD count = 0;
        is_open = WriteFile(output->handle, output->waiting->data, output->waiting->len, &count, NULL);
        g_mutex_lock(&output->lock);
        g_byte_array_remove_range(output->waiting, 0, is_open ? count : output->waiting->len);
        output->has_ended = !is_open;
        g_cond_broadcast(&output->changed);
        g_mutex_unlock(&output->lock);
    }
    os_stop_signal_raise(); /* the writer has moved on, and would hear of it only with its next message */
    return NULL;
}

static bool start(GThreadFunc pump, void *data) {
    g_autoptr(GThread) thread = g_thread_try_new("stream", pump, data, NULL);
    errno = EAGAIN;
    return thread != NULL;
}

OsStreams *os_streams_take(void) {
    static OsStreams streams; /* its threads outlast os_streams_free */
    HANDLE process = GetCurrentProcess();
    if (!DuplicateHandle(process, native_handle(1), process, &streams.output.handle, 0, FALSE,
                         DUPLICATE_SAME_ACCESS)) {
        native_fail();
        return NULL;
    }
    _dup2(2, 1);
    SetStdHandle(STD_OUTPUT_HANDLE, GetStdHandle(STD_ERROR_HANDLE));
    streams.input.handle = GetStdHandle(STD_INPUT_HANDLE);
    streams.input.waiting = g_byte_array_new();
    streams.output.waiting = g_byte_array_new();
    return os_wakeup_open(&streams.input_end) && start(pump_input, &streams) &&
                   start(pump_output, &streams.output)
               ? &streams
               : NULL;
}

void os_streams_free(OsStreams *streams) {
    PumpedStream *output = &streams->output;
    gint64 deadline = g_get_monotonic_time() + LAST_WRITE_PATIENCE;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&output->lock);
    while (output->waiting->len && g_cond_wait_until(&output->changed, &output->lock, deadline))
        continue;
}

/* Under the lock. Says whether the stream came to be so before it ended or was interrupted. */
static bool wait_until_empty_is(PumpedStream *stream, bool is_empty) {
    unsigned interruptions = stream->interruptions;
    while (!stream->waiting->len != is_empty && !stream->has_ended && stream->interruptions == interruptions)
        g_cond_wait(&stream->changed, &stream->lock);
    return !stream->waiting->len == is_empty;
}

ptrdiff_t os_streams_read(OsStreams *streams, void *data, size_t room) {
    PumpedStream *input = &streams->input;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&input->lock);
    if (!wait_until_empty_is(input, false))
        return input->has_ended ? -1 : 0;
    guint count = (guint)MIN(room, input->waiting->len);
    memcpy(data, input->waiting->data, count);
    g_byte_array_remove_range(input->waiting, 0, count);
    g_cond_broadcast(&input->changed);
    return count;
}

ptrdiff_t os_streams_write(OsStreams *streams, const void *data, size_t length) {
    PumpedStream *output = &streams->output;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&output->lock);
    if (!wait_until_empty_is(output, true) || output->has_ended)
        return output->has_ended ? -1 : 0;
    guint count = (guint)MIN(length, CHUNK_BYTES);
    g_byte_array_append(output->waiting, data, count);
    g_cond_broadcast(&output->changed);
    return count;
}

bool os_streams_can_write(OsStreams *streams) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streams->output.lock);
    return !streams->output.waiting->len;
}

static void interrupt(PumpedStream *stream) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    stream->interruptions++;
    g_cond_broadcast(&stream->changed);
}

void os_streams_interrupt_read(OsStreams *streams) {
    interrupt(&streams->input);
}

void os_streams_interrupt_write(OsStreams *streams) {
    interrupt(&streams->output);
}

OsWaited os_streams_input_end(const OsStreams *streams) {
    return (OsWaited){streams->input_end.readable, .event = OS_READABLE};
}
