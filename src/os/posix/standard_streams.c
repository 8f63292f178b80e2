/* The standard streams on POSIX systems, where a signal interrupts a blocked thread. */
#include "os/standard_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define INTERRUPT_SIGNAL SIGURG

typedef struct {
    int descriptor;
    GMutex lock; /* guards the next two, and keeps the thread from moving on while it is signalled */
    pthread_t thread;
    bool is_in_call;
} Stream;

struct OsStreams {
    Stream input, output;
};

OsStreams *os_streams_take(void) {
    int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (output < 0)
        return NULL;
    dup2(STDERR_FILENO, STDOUT_FILENO);
    OsStreams *streams = g_new0(OsStreams, 1);
    streams->input.descriptor = STDIN_FILENO;
    streams->output.descriptor = output;
    return streams;
}

void os_streams_free(OsStreams *streams) {
    close(streams->output.descriptor);
    g_free(streams);
}

static void set_in_call(Stream *stream, bool is_in_call) {
    g_mutex_lock(&stream->lock);
    stream->thread = pthread_self();
    stream->is_in_call = is_in_call;
    g_mutex_unlock(&stream->lock);
}

static ptrdiff_t end_call(Stream *stream, ssize_t count, short events) {
    bool may_retry = count < 0 && (errno == EAGAIN || errno == EINTR);
    if (count < 0 && errno == EAGAIN) /* the parent left the descriptor non-blocking */
        poll(&(struct pollfd){stream->descriptor, events, 0}, 1, -1);
    set_in_call(stream, false);
    return count > 0 ? count : may_retry ? 0 : -1;
}

ptrdiff_t os_streams_read(OsStreams *streams, void *data, size_t room) {
    set_in_call(&streams->input, true);
    return end_call(&streams->input, read(streams->input.descriptor, data, room), POLLIN);
}

ptrdiff_t os_streams_write(OsStreams *streams, const void *data, size_t length) {
    set_in_call(&streams->output, true);
    return end_call(&streams->output, write(streams->output.descriptor, data, length), POLLOUT);
}

bool os_streams_can_write(OsStreams *streams) {
    return os_is_ready(streams->output.descriptor, OS_WRITABLE);
}

static void do_nothing(G_GNUC_UNUSED int number) {}

static void interrupt(Stream *stream) {
    sigaction(INTERRUPT_SIGNAL, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    g_mutex_lock(&stream->lock);
    if (stream->is_in_call)
        pthread_kill(stream->thread, INTERRUPT_SIGNAL);
    g_mutex_unlock(&stream->lock);
}

void os_streams_interrupt_read(OsStreams *streams) {
    interrupt(&streams->input);
}

void os_streams_interrupt_write(OsStreams *streams) {
    interrupt(&streams->output);
}

OsWaited os_streams_input_end(const OsStreams *streams) {
    return (OsWaited){streams->input.descriptor, .event = OS_PEER_CLOSED};
}
