/* This file sends queued commands through the client library, and has it read their answers. */
#include "driver/mysql/commands.h"

#include "driver/mysql/client.h"
#include "driver/mysql/internals.h"
#include "os/socket.h"

#define LAST_STATEMENT UINT32_MAX /* as an id, to MariaDB */

typedef struct {
    enum enum_server_command code;
    AnswerUse use;
    GString *payload;
    uint32_t statement_id; /* that an EXECUTE was sent with */
} MysqldCommand;

struct CommandQueue {
    Connection *connection;
    MYSQL *client;
    OsSocket socket;
    size_t pipeline_bytes;     /* 0 for one command at a time */
    GQueue unsent, unanswered; /* of MysqldCommand */
    gint64 sent_at;            /* when the first unanswered command left, if its answer is to be timed */
    GPtrArray *statements;
    MYSQL_STMT *prepared;  /* the last whose answer has been read; NULL if that failed */
    uint32_t statement_id; /* of the last that was sent */
    bool is_count_certain; /* nothing has run since the server last told its count */
};

static void command_free(void *data) {
    MysqldCommand *command = data;
    g_string_free(command->payload, true);
    g_free(command);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MysqldCommand, command_free)

CommandQueue *commands_new(Connection *connection, MYSQL *client, OsSocket socket) {
    CommandQueue *commands = g_new(CommandQueue, 1);
    *commands = (CommandQueue){
        .connection = connection, .client = client, .socket = socket, .statements = g_ptr_array_new()};
    return commands;
}

void commands_close_statements(CommandQueue *commands, bool is_reset) {
    for (guint i = 0; i < commands->statements->len; i++)
        internals_close_statement(commands->statements->pdata[i], is_reset);
    g_ptr_array_set_size(commands->statements, 0);
    commands->prepared = NULL;
}

void commands_free(CommandQueue *commands) {
    commands_close_statements(commands, true);
    g_ptr_array_unref(commands->statements);
    g_queue_clear_full(&commands->unsent, command_free);
    g_queue_clear_full(&commands->unanswered, command_free);
    g_free(commands);
}

void commands_move(CommandQueue *commands, Connection *connection) {
    commands->connection = connection;
}

void commands_allow_pipeline(CommandQueue *commands, size_t bytes) {
    commands->pipeline_bytes = bytes;
}

bool commands_pipelines(const CommandQueue *commands) {
    return commands->pipeline_bytes > 0;
}

size_t commands_count(const CommandQueue *commands) {
    return commands->unsent.length + commands->unanswered.length;
}

static void add(CommandQueue *commands, enum enum_server_command code, GString *payload, AnswerUse use) {
    MysqldCommand *command = g_new(MysqldCommand, 1);
    *command = (MysqldCommand){.code = code, .use = use, .payload = payload};
    g_queue_push_tail(&commands->unsent, command);
}

void commands_add_query(CommandQueue *commands, const char *sql, AnswerUse use) {
    add(commands, COM_QUERY, g_string_new(sql), use);
}

void commands_add_prepare(CommandQueue *commands, const char *sql, size_t length, AnswerUse use) {
    add(commands, COM_STMT_PREPARE, g_string_new_len(sql, (gssize)length), use);
}

void commands_add_reset(CommandQueue *commands) {
    add(commands, COM_RESET_CONNECTION, g_string_new(NULL), ANSWER_CHECKED);
}

void commands_add_recount(CommandQueue *commands) {
    if (commands_pipelines(commands) && !mariadb_connection(commands->client))
        commands_add_prepare(commands, "DO 0", strlen("DO 0"), ANSWER_IGNORED);
}

static void append_number(GString *packet, uint64_t number, size_t size) {
    number = GUINT64_TO_LE(number);
    g_string_append_len(packet, (const char *)&number, (gssize)size);
}

/* A number gets the type that it would have as a literal: a decimal, unless it has an exponent. */
static enum enum_field_types parameter_type(const Parameter *parameter) {
    if (parameter->kind == PARAMETER_BOOLEAN || parameter->kind == PARAMETER_INTEGER)
        return MYSQL_TYPE_LONGLONG;
    if (parameter->kind == PARAMETER_REAL)
        return strchr(parameter->text, 'e') ? MYSQL_TYPE_DOUBLE : MYSQL_TYPE_NEWDECIMAL;
    return MYSQL_TYPE_STRING;
}

static void append_value(GString *packet, const Parameter *parameter) {
    enum enum_field_types type = parameter_type(parameter);
    if (type == MYSQL_TYPE_LONGLONG || type == MYSQL_TYPE_DOUBLE) {
        uint64_t bits = (uint64_t)parameter->integer;
        if (type == MYSQL_TYPE_DOUBLE)
            memcpy(&bits, &parameter->real, sizeof bits);
        append_number(packet, bits, sizeof bits);
        return;
    }
    size_t length = parameter->length, size = length < 0xfb       ? 1
                                              : length >> 16 == 0 ? 2
                                              : length >> 24      ? 8
                                                                  : 3;
    if (size > 1)
        append_number(packet, size == 2 ? 0xfc : size == 3 ? 0xfd : 0xfe, 1);
    append_number(packet, length, size);
    g_string_append_len(packet, parameter->text, (gssize)length);
}

/* The library would write this packet only for a statement whose answer it has read. */
void commands_add_execute(CommandQueue *commands, const Statement *values, AnswerUse use) {
    size_t count = values->parameter_count;
    GString *packet = g_string_new(NULL);
    append_number(packet, 0, 4); /* room for the statement's id */
    append_number(packet, CURSOR_TYPE_NO_CURSOR, 1);
    append_number(packet, 1, 4); /* times to run */
    for (size_t i = 0; i < count; i += 8)
        append_number(packet, 0, 1); /* none is NULL */
    if (count)
        append_number(packet, true, 1); /* the types follow */
    for (size_t i = 0; i < count; i++)
        append_number(packet, parameter_type(values->parameters[i]), 2);
    for (size_t i = 0; i < count; i++)
        append_value(packet, values->parameters[i]);
    add(commands, COM_STMT_EXECUTE, packet, use);
}

static bool fail(CommandQueue *commands, GError **error) {
    commands->connection->is_broken |= !internals_is_connected(commands->client);
    return mysqld_fail(commands->client, error);
}

static guint count_unanswered(const CommandQueue *commands, enum enum_server_command code) {
    guint count = 0;
    for (const GList *link = commands->unanswered.head; link; link = link->next)
        count += ((const MysqldCommand *)link->data)->code == code;
    return count;
}

/* The server prepares a statement anew if its tables or the types of its parameters have changed. */
static bool may_prepare_others(const MysqldCommand *command) {
    return command->code == COM_STMT_EXECUTE ||
           (command->code == COM_QUERY && g_str_has_prefix(command->payload->str, "PREPARE "));
}

/* False if the statement cannot be named until the answer to its PREPARE has been read. */
static bool name_statement(const CommandQueue *commands, MysqldCommand *execute) {
    if (!count_unanswered(commands, COM_STMT_PREPARE))
        execute->statement_id = commands->prepared ? commands->statement_id : 0;
    else if (mariadb_connection(commands->client))
        execute->statement_id = LAST_STATEMENT;
    else if (commands->is_count_certain)
        execute->statement_id = commands->statement_id;
    else
        return false;
    uint32_t id = GUINT32_TO_LE(execute->statement_id);
    memcpy(execute->payload->str, &id, sizeof id);
    return true;
}

/* A PREPARE that fails at max_prepared_stmt_count leaves MariaDB's "last statement" as it was, and the
 * EXECUTE behind it would run that one. No older statement is ever run, so it is closed first. That has no
 * answer. */
static bool close_last_statement(const CommandQueue *commands) {
    const uint32_t id = LAST_STATEMENT;
    return !commands_pipelines(commands) || !mariadb_connection(commands->client) ||
           (!commands->statements->len && !count_unanswered(commands, COM_STMT_PREPARE)) ||
           internals_send(commands->client, COM_STMT_CLOSE, (const char *)&id, sizeof id);
}

/* Sends the first queued command, and as many more as may go with it. */
static bool send_queue(CommandQueue *commands, GError **error) {
    bool is_corked = commands_pipelines(commands) && commands->unsent.length > 1, ok = true;
    if (is_corked)
        os_socket_cork(commands->socket, true);
    size_t bytes = 0;
    for (const GList *link = commands->unanswered.head; link; link = link->next)
        bytes += ((const MysqldCommand *)link->data)->payload->len;
    for (MysqldCommand *command; ok && (command = g_queue_peek_head(&commands->unsent));) {
        bytes += command->payload->len;
        if ((commands->unanswered.length &&
             (!commands_pipelines(commands) || bytes > commands->pipeline_bytes)) ||
            (command->code == COM_STMT_EXECUTE && !name_statement(commands, command)))
            break;
        ok = (command->code != COM_STMT_PREPARE || close_last_statement(commands)) &&
             internals_send(commands->client, command->code, command->payload->str, command->payload->len);
        g_queue_push_tail(&commands->unanswered, g_queue_pop_head(&commands->unsent));
        commands->statement_id += command->code == COM_STMT_PREPARE;
        commands->is_count_certain &= !may_prepare_others(command);
    }
    if (is_corked)
        os_socket_cork(commands->socket, false);
    commands->connection->is_broken |= !ok;
    return ok || fail(commands, error);
}

/* A firewall may have dropped an idle link in silence. So after a command that the server answers at once,
 * this waits only for a short time. */
static bool await_answer(CommandQueue *commands, GError **error) {
    double seconds = commands->connection->seconds_to_answer;
    if (seconds <= 0)
        return true;
    gint64 end = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    OsWaited link = {.socket = commands->socket, .event = OS_READABLE};
    for (gint64 left; (left = end - g_get_monotonic_time()) > 0;)
        if (!os_wait(&link, 1, (int)(left / G_TIME_SPAN_MILLISECOND) + 1) || link.is_ready)
            return true;
    commands->connection->is_broken = true;
    return error_set(error, ERROR_CONNECTION, "The connection is dead: the server was silent for %g s.",
                     seconds);
}

/* Takes the command whose answer comes next. */
static MysqldCommand *take_command(CommandQueue *commands, GError **error) {
    g_assert(commands_count(commands));
    if (!commands->unanswered.length) {
        commands->sent_at = g_get_monotonic_time();
        if (!send_queue(commands, error) || !await_answer(commands, error))
            return NULL;
        commands->connection->seconds_to_answer = 0;
    }
    return g_queue_pop_head(&commands->unanswered);
}

static void time_answer(CommandQueue *commands) {
    double seconds = (double)(g_get_monotonic_time() - commands->sent_at) / G_USEC_PER_SEC;
    if (commands->sent_at)
        connection_note_round_trip(commands->connection, seconds);
    commands->sent_at = 0;
}

static bool read_prepared(CommandQueue *commands, GError **error) {
    MYSQL_STMT *prepared = mysql_stmt_init(commands->client);
    g_ptr_array_add(commands->statements, prepared);
    commands->prepared = internals_read_prepared(prepared) ? prepared : NULL;
    if (!commands->prepared) {
        commands->is_count_certain = false;
        return fail(commands, error);
    }
    commands->statement_id = (uint32_t)prepared->stmt_id + count_unanswered(commands, COM_STMT_PREPARE);
    commands->is_count_certain = true;
    for (const GList *link = commands->unanswered.head; link; link = link->next)
        commands->is_count_certain &= !may_prepare_others(link->data);
    return true;
}

/* Reads an answer up to its rows. */
static bool read_start(CommandQueue *commands, const MysqldCommand *command, GError **error) {
    if (command->code == COM_STMT_EXECUTE && commands->prepared && command->statement_id != LAST_STATEMENT &&
        command->statement_id != commands->prepared->stmt_id) {
        commands->connection->is_broken = true;
        return error_set(error, ERROR_CONNECTION, "The server does not number its statements in order.");
    }
    bool ok = command->code == COM_STMT_PREPARE
                  ? read_prepared(commands, error)
                  : mysql_read_query_result(commands->client) == 0 || fail(commands, error);
    time_answer(commands);
    return ok;
}

static bool pass_over(CommandQueue *commands, const MysqldCommand *command, GError **error) {
    if (!read_start(commands, command, error))
        return false;
    if (command->code == COM_STMT_PREPARE || !mysql_field_count(commands->client))
        return true;
    internals_take_rows(commands->client);
    g_autoptr(GError) refusal = NULL;
    size_t length;
    for (const uint8_t *packet; (packet = internals_read_packet(commands->client, NULL, &length, &refusal));)
        if (internals_ends_rows(packet, length))
            return true;
    commands->connection->is_broken |= refusal != NULL;
    return refusal ? error_set(error, ERROR_CONNECTION, "%s", refusal->message) : fail(commands, error);
}

static bool is_next_unwanted(CommandQueue *commands) {
    const MysqldCommand *next =
        g_queue_peek_head(commands->unanswered.length ? &commands->unanswered : &commands->unsent);
    return next && next->use != ANSWER_WANTED;
}

bool commands_finish(CommandQueue *commands, GError **error) {
    while (is_next_unwanted(commands)) {
        g_autoptr(MysqldCommand) command = take_command(commands, error);
        if (!command)
            return false;
        g_autoptr(GError) failure = NULL;
        if (!pass_over(commands, command, &failure) &&
            (command->use == ANSWER_CHECKED || commands->connection->is_broken)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
    return true;
}

bool commands_skip(CommandQueue *commands, size_t kept) {
    while (commands_count(commands) > kept && !commands->connection->is_broken) {
        bool was_sent = commands->unanswered.length > 0;
        g_autoptr(MysqldCommand) command =
            g_queue_pop_head(was_sent ? &commands->unanswered : &commands->unsent);
        if (was_sent)
            pass_over(commands, command, NULL);
    }
    return !commands->connection->is_broken;
}

bool commands_post(CommandQueue *commands, GError **error) {
    commands->sent_at = 0;
    return send_queue(commands, error);
}

/* These answers may have come long ago, so they do not show that the link is alive. */
bool commands_resume(CommandQueue *commands, GError **error) {
    return (!commands->unanswered.length || await_answer(commands, error)) &&
           commands_finish(commands, error);
}

static MysqldCommand *read_wanted(CommandQueue *commands, GError **error) {
    g_autoptr(MysqldCommand) command =
        commands_finish(commands, error) ? take_command(commands, error) : NULL;
    return command && read_start(commands, command, error) ? g_steal_pointer(&command) : NULL;
}

MYSQL_STMT *commands_read_prepared(CommandQueue *commands, GError **error) {
    g_autoptr(MysqldCommand) command = read_wanted(commands, error);
    return command ? commands->prepared : NULL;
}

/* MariaDB does not repeat the columns that it gave when it prepared the statement, unless they
 * have changed. */
bool commands_read_columns(CommandQueue *commands, const MYSQL_FIELD **columns, size_t *count,
                           GError **error) {
    g_autoptr(MysqldCommand) command = read_wanted(commands, error);
    if (!command)
        return false;
    *columns = internals_take_rows(commands->client);
    *count = mysql_field_count(commands->client);
    if (!*columns && commands->prepared && mysql_stmt_field_count(commands->prepared) == *count)
        *columns = mariadb_stmt_fetch_fields(commands->prepared);
    return *columns || !*count ||
           error_set(error, ERROR_CONNECTION, "The server sent rows without their columns.");
}

bool commands_start_rows(CommandQueue *commands, GError **error) {
    g_autoptr(MysqldCommand) command = read_wanted(commands, error);
    return command != NULL;
}

Rows *commands_read_rows(CommandQueue *commands, GError **error) {
    Rows *rows = commands_start_rows(commands, error) ? mysqld_store_rows(commands->client, error) : NULL;
    commands->connection->is_broken |= !internals_is_connected(commands->client);
    return rows;
}
