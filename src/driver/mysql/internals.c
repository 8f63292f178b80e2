/* This file holds the driver's only uses of the client library's private parts. internals.h gives the reason
 * for each. */
#include "driver/mysql/internals.h"

#include "os/system_types.h"

#include <mysql/plugin_auth.h>

/* Before admitting a later series, compare this file with its source and run the driver's tests. */
#define IS_KNOWN_VERSION(version) ((version) >= 30202 && (version) < 30500)
#define KNOWN_VERSIONS "MariaDB Connector/C 3.2.2 to 3.4"
#if !IS_KNOWN_VERSION(MARIADB_PACKAGE_VERSION_ID)
#error "The MySQL driver needs MariaDB Connector/C 3.2.2 to 3.4. -DROWTAP_WITH_MYSQL=OFF leaves it out."
#endif

#define SMALL_BUFFER_BYTES (4 * MEBIBYTE)
#define FULL_PART_BYTES 0xffffff /* a packet of this size or more travels in parts */

/* The library exports this for its tracing plugins, but has it in no installed header. */
int ma_pvio_register_callback(my_bool is_added,
                              void (*callback)(int mode, MYSQL *client, const uint8_t *data, size_t length));

/* The memory account of the packet that this thread is reading, if it is reading one. */
typedef struct {
    Batch *batch;
    size_t admitted;
    GError **refusal;
} PacketIntake;
static _Thread_local PacketIntake *intake;

/* Runs after each read from a socket. The buffer grows by at most 16 MiB between two of them. */
static void admit_growth(G_GNUC_UNUSED int mode, MYSQL *client, G_GNUC_UNUSED const uint8_t *data,
                         G_GNUC_UNUSED size_t length) {
    if (!intake || client->net.max_packet <= intake->admitted || *intake->refusal)
        return;
    intake->admitted = client->net.max_packet;
    if (!(intake->batch ? batch_admit_room(intake->batch, intake->admitted, intake->refusal)
                        : error_set(intake->refusal, ERROR_LIMIT, "A row is too large to skip.")))
        client->net.max_packet_size = 0; /* the library fails rather than grow the buffer again */
}

static _Thread_local bool may_lack_tls;

static void notice_lack_of_tls(G_GNUC_UNUSED int mode, MYSQL *client, G_GNUC_UNUSED const uint8_t *data,
                               G_GNUC_UNUSED size_t length) {
    if (may_lack_tls && client->server_capabilities && !(client->server_capabilities & CLIENT_SSL))
        client->options.use_ssl = false;
}

void internals_let_tls_be_absent(bool is_on) {
    may_lack_tls = is_on;
}

/* The library frees its strings with free(), which is what GLib's allocator uses too. */
static void replace_string(char **member, const char *text) {
    g_free(*member);
    *member = g_strdup(text);
}

/* The library calls this as the first method of logging in. Writing the empty answer starts TLS, and the
 * server then names the real method, which uses the password. */
static int pass_tls_gate(MYSQL_PLUGIN_VIO *channel, MYSQL *client) {
    const TlsGate *gate = NULL;
    mysql_get_optionv(client, MARIADB_OPT_USERDATA, (void *)TLS_GATE, &gate);
    if (!gate || !(client->server_capabilities & CLIENT_SSL))
        return CR_ERROR;
    if (gate->name_to_verify)
        replace_string(&client->host, gate->name_to_verify);
    if (channel->write_packet(channel, NULL, 0))
        return CR_ERROR;
    replace_string(&client->passwd, gate->password);
    return CR_OK;
}

static void *set_up_library(G_GNUC_UNUSED void *data) {
    /* These are declared in client_plugin.h, but that includes a header which the library does
     * not install. */
    enum {
        AUTHENTICATION_PLUGIN = 2,
        PLUGIN_INTERFACE = 0x0100
    };
    static struct {
        MYSQL_CLIENT_PLUGIN_HEADER
        int (*authenticate_user)(MYSQL_PLUGIN_VIO *channel, MYSQL *client);
    } gate = {.type = AUTHENTICATION_PLUGIN,
              .interface_version = PLUGIN_INTERFACE,
              .name = TLS_GATE,
              .authenticate_user = pass_tls_gate};
    mysql_library_init(0, NULL, NULL);
    MYSQL *client = mysql_init(NULL);
    mysql_client_register_plugin(client, (struct st_mysql_client_plugin *)&gate);
    mysql_close(client);
    ma_pvio_register_callback(true, admit_growth);
    ma_pvio_register_callback(true, notice_lack_of_tls);
    return NULL;
}

bool internals_start(GError **error) {
    static GOnce library = G_ONCE_INIT;
    if (!IS_KNOWN_VERSION(mysql_get_client_version()))
        return error_set(error, ERROR_INVALID, "rowtap needs " KNOWN_VERSIONS ", but the system has %s.",
                         mysql_get_client_info());
    g_once(&library, set_up_library, NULL);
    return true;
}

void internals_gate_login(MYSQL *client, const TlsGate *gate) {
    mysql_optionsv(client, MYSQL_DEFAULT_AUTH, TLS_GATE);
    mysql_optionsv(client, MARIADB_OPT_USERDATA, TLS_GATE, gate);
}

/* From 3.4 on, the library checks nothing unless it is told to verify, but skips the name of a local server.
 * Earlier versions check the chain whenever they have an authority, though only if built with OpenSSL. */
const char *internals_name_to_verify_chain(const char *host) {
    if (mysql_get_client_version() >= 30400)
        return "127.0.0.1";
    const char *tls_library = "";
    mariadb_get_infov(NULL, MARIADB_TLS_LIBRARY, &tls_library);
    return g_str_has_prefix(tls_library, "OpenSSL") ? NULL : host;
}

bool internals_send(MYSQL *client, enum enum_server_command command, const char *payload, size_t length) {
    return client->methods->db_command(client, command, payload, length, true, NULL) == 0;
}

bool internals_read_prepared(MYSQL_STMT *prepared) {
    return prepared->mysql && prepared->mysql->methods->db_read_prepare_response(prepared) == 0;
}

void internals_close_statement(MYSQL_STMT *prepared, bool is_forgotten) {
    if (is_forgotten) {
        prepared->state = MYSQL_STMT_INITTED;
        prepared->stmt_id = 0;
    }
    mysql_stmt_close(prepared);
}

bool internals_is_connected(const MYSQL *client) {
    return client->net.pvio != NULL;
}

const MYSQL_FIELD *internals_take_rows(MYSQL *client) {
    client->status = MYSQL_STATUS_READY;
    client->server_status &= ~(unsigned)SERVER_MORE_RESULTS_EXIST;
    return client->fields;
}

/* With compression, the library saves the byte behind a packet, and later puts it back as the first of the
 * next. If an empty part lay between them, that would change the next packet's length. */
static void save_start_of_next_packet(NET *net, size_t length) {
    if (!net->compress || !net->remain_in_buf)
        return;
    const uint8_t *next = net->buff + net->buf_length - net->remain_in_buf;
    if (next != net->read_pos + length)
        net->save_char = (char)*next;
}

const uint8_t *internals_read_packet(MYSQL *client, Batch *batch, size_t *length, GError **refusal) {
    intake = &(PacketIntake){batch, MAX(client->net.max_packet, SMALL_BUFFER_BYTES), refusal};
    *length = mysql_net_read_packet(client);
    intake = NULL;
    if (*length == packet_error || *refusal)
        return NULL;
    if (G_UNLIKELY(*length >= FULL_PART_BYTES))
        save_start_of_next_packet(&client->net, *length);
    return client->net.read_pos;
}

bool internals_is_bloated(const MYSQL *client) {
    return client->net.max_packet > SMALL_BUFFER_BYTES;
}
