/* One thread reads, and whichever thread has a reply writes it, so that a call costs one hand-off. Both
 * use plain blocking calls: a client that stops reading holds up a bounded number of threads. The main
 * thread only waits for the end, and then interrupts whoever is still blocked. */
#include "mcp/stdio_transport.h"

#include "base/limits.h"
#include "base/thread.h"
#include "os/standard_streams.h"
#include "os/stop_signal.h"
#include "os/terminal.h"

#include <errno.h>

#define READ_BYTES (64 * KIBIBYTE)
#define PATIENCE G_TIME_SPAN_SECOND /* for calls sent just before the end, and then for their replies */
#define POLL_INTERVAL (2 * G_TIME_SPAN_MILLISECOND)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct {
    Channel channel; /* first, and shared by all messages */
    Server *server;
    OsStreams *streams;
    GMutex output_lock;
    atomic_size_t unfinished; /* messages, and one for the reader */
    atomic_bool is_writing, has_input_ended, is_abandoned;
} Stdio;

/* Under the output lock. */
static void write_line(Stdio *stdio, Buffer *line) {
    buffer_append_byte(line, '\n');
    stdio->is_writing = true;
    for (size_t done = 0; done < line->length && !stdio->is_abandoned;) {
        ptrdiff_t count = os_streams_write(stdio->streams, line->data + done, line->length - done);
        if (count >= 0) {
            done += (size_t)count;
        } else {
            stdio->is_abandoned = true;
            os_stop_signal_raise();
        }
    }
    stdio->is_writing = false;
}

static void send_message(Channel *channel, Buffer *message, bool is_needed) {
    Stdio *stdio = (Stdio *)channel;
    if (is_needed)
        g_mutex_lock(&stdio->output_lock);
    else if (!g_mutex_trylock(&stdio->output_lock))
        return;
    if (is_needed || os_streams_can_write(stdio->streams))
        write_line(stdio, message);
    g_mutex_unlock(&stdio->output_lock);
}

static void finish_message(Channel *channel, Buffer *reply, G_GNUC_UNUSED RpcCode refusal) {
    if (reply->length)
        send_message(channel, reply, true);
    ((Stdio *)channel)->unfinished--;
}

static const ChannelType STDIO_CHANNEL = {.send = send_message, .finish = finish_message};

/* The part of a line that has arrived. Past the limit, its bytes are only scanned. */
typedef struct {
    Buffer text;
    bool is_overlong;
    IdScan scan;
} Line;

static void line_append(Line *line, const char *text, size_t length) {
    if (!line->is_overlong && line->text.length + length > LIMIT_REQUEST_BYTES) {
        line->is_overlong = true;
        line->scan = (IdScan){0};
        id_scan_feed(&line->scan, line->text.data, line->text.length);
    }
    if (line->is_overlong)
        id_scan_feed(&line->scan, text, length);
    else
        buffer_append(&line->text, text, length);
}

static void take_line(Stdio *stdio, Line *line) {
    const char *start = buffer_string(&line->text), *end = start + line->text.length;
    if (g_str_has_prefix(start, BYTE_ORDER_MARK))
        start += strlen(BYTE_ORDER_MARK);
    start += strspn(start, " \t\r");
    if (start < end || line->is_overlong) {
        stdio->unfinished++;
        g_auto(Fault) fault = {0};
        json_t *message = line->is_overlong ? NULL : message_parse(start, (size_t)(end - start), &fault);
        if (line->is_overlong)
            fault_set_too_large(&fault, &line->scan);
        if (message)
            server_receive(stdio->server, &stdio->channel, message);
        else
            server_refuse(&stdio->channel, &fault);
    }
    buffer_recycle(&line->text, 2 * READ_BYTES);
    line->is_overlong = false;
}

static void *read_lines(void *data) {
    Stdio *stdio = data;
    g_autofree char *chunk = g_malloc(READ_BYTES);
    Line line = {0};
    /* An input that has ended is read to its last line, so that no request goes unanswered. */
    while (!stdio->is_abandoned && (stdio->has_input_ended || !cancel_is_tripped(stdio->channel.cancel))) {
        ptrdiff_t count = os_streams_read(stdio->streams, chunk, READ_BYTES);
        if (count < 0) {
            take_line(stdio, &line);
            stdio->has_input_ended = true;
            os_stop_signal_raise();
            break;
        }
        for (const char *at = chunk, *end = chunk + count; at < end;) {
            const char *newline = memchr(at, '\n', (size_t)(end - at));
            line_append(&line, at, (size_t)((newline ? newline : end) - at));
            at = newline ? newline + 1 : end;
            if (newline)
                take_line(stdio, &line);
        }
    }
    buffer_clear(&line.text);
    stdio->unfinished--;
    return NULL;
}

/* The input's end is watched here too, since the reader may be stuck writing. */
static void wait_for_end(Stdio *stdio, const OsWakeup *stop) {
    OsWaited set[] = {{stop->readable, .event = OS_READABLE}, os_streams_input_end(stdio->streams)};
    while (os_wait(set, G_N_ELEMENTS(set), -1) && !set[0].is_ready && !set[1].is_ready)
        continue;
    if (set[1].is_ready)
        stdio->has_input_ended = true;
    if (!stdio->has_input_ended)
        return;
    gint64 deadline = g_get_monotonic_time() + PATIENCE;
    while (stdio->unfinished && !stdio->is_abandoned && g_get_monotonic_time() < deadline)
        g_usleep(POLL_INTERVAL);
}

static void stop_calls(Stdio *stdio) {
    os_limit_time_to_exit();
    cancel_trip(stdio->channel.cancel, ERROR_CANCELLED,
                stdio->has_input_ended ? "The call was stopped because the server's input ended."
                                       : "The call was stopped because the server is shutting down.");
    gint64 deadline = g_get_monotonic_time() + PATIENCE;
    while (stdio->unfinished) {
        os_streams_interrupt_read(stdio->streams);
        if (stdio->is_writing && g_get_monotonic_time() > deadline) {
            stdio->is_abandoned = true;
            os_streams_interrupt_write(stdio->streams);
        }
        g_usleep(POLL_INTERVAL);
    }
}

bool stdio_transport_serve(Server *server, const Settings *settings, GError **error) {
    const OsWakeup *stop = os_stop_signal_catch();
    OsStreams *streams = stop ? os_streams_take() : NULL;
    if (!streams)
        return error_set(error, ERROR_IO, "Standard output cannot be used: %s.", g_strerror(errno));
    g_autoptr(Session) session = session_new(!settings->allowed_folders);
    g_autoptr(Cancel) cancel = cancel_new(NULL);
    Stdio stdio = {.channel = {&STDIO_CHANNEL, &(Caller){0}, session, cancel, .may_wait = true},
                   .server = server,
                   .streams = streams,
                   .unfinished = 1};
    if (os_is_terminal(stdin))
        g_printerr("rowtap: Waiting for an MCP client on standard input. See --help; Ctrl-C stops.\n");
    GThread *reader = thread_start("input", read_lines, &stdio, error);
    if (reader) {
        wait_for_end(&stdio, stop);
        stop_calls(&stdio);
        g_thread_join(reader);
    }
    os_streams_free(streams);
    return reader != NULL;
}
