/* Answers each of MCP's methods by asking the service, and shapes the answer for the client's revision.
 * The table at the end lists the methods. */
#include "mcp/method.h"

#include "base/json_text.h"
#include "mcp/hosts.h"
#include "service/apps.h"

#define PROGRESS_INTERVAL (200 * G_TIME_SPAN_MILLISECOND)
#define SERVER_INFO "{\"name\":\"rowtap\",\"version\":\"" ROWTAP_VERSION "\"}"

typedef json_t *Handler(Request *request, Fault *fault);

enum {
    LEGACY = 1,
    MODERN = 2,
    BOTH_ERAS = LEGACY | MODERN,
    IMMEDIATE = 4,
    CACHEABLE = 8, /* a modern result must say how long it keeps */
};

/* A method has one of the two functions. tools/call has neither, because its result is written straight to
 * the reply as text. */
struct Method {
    const char *name;
    unsigned traits;
    Handler *handle;
    ServiceMethod *serve;
};

/* Members of listed items, and the revision that brought each. */
static const struct {
    const char *key;
    Revision since;
} LATER_MEMBERS[] = {{"annotations", REVISION_2025_03_26},
                     {"title", REVISION_2025_06_18},
                     {"outputSchema", REVISION_2025_06_18},
                     {"_meta", REVISION_2025_06_18},
                     {"icons", REVISION_2025_11_25}};

/* A copy of the value without the later members of the items in its arrays. Schemas, being objects, are
 * left whole. */
static json_t *trim_to_revision(json_t *value, Revision revision) {
    json_t *copy = json_copy(value);
    const char *key = NULL;
    json_t *items = NULL;
    json_object_foreach (value, key, items) {
        if (!json_is_array(items))
            continue;
        json_t *trimmed = json_array();
        for (size_t i = 0; i < json_array_size(items); i++) {
            json_t *item = trim_to_revision(json_array_get(items, i), revision);
            for (size_t j = 0; j < G_N_ELEMENTS(LATER_MEMBERS); j++)
                if (revision < LATER_MEMBERS[j].since)
                    json_object_del(item, LATER_MEMBERS[j].key);
            json_array_append_new(trimmed, item);
        }
        json_object_set_new(copy, key, trimmed);
    }
    return copy;
}

static json_t *describe_server(const Request *request) {
    g_autofree char *instructions = service_instructions(request->service, request->channel->caller);
    json_t *completions = request->revision >= REVISION_2025_03_26 ? json_object() : NULL;
    return json_pack("{s:{s:{}, s:{}, s:{}, s:o*, s:{s:{}}}, s:s*}", "capabilities", "tools", "resources",
                     "prompts", "completions", completions, "extensions", APPS_EXTENSION, "instructions",
                     instructions);
}

static json_t *initialize(Request *request, Fault *fault) {
    const char *asked = json_value_string(request->params, "protocolVersion");
    if (!asked) {
        fault_set(fault, RPC_INVALID_PARAMS, "initialize needs a protocolVersion.");
        return NULL;
    }
    request->revision = revision_find(asked);
    if (request->revision == REVISION_NONE || request->revision == REVISION_MODERN)
        request->revision = REVISION_2025_11_25;
    json_t *capabilities = json_object_get(request->params, "capabilities");
    json_t *roots = json_object_get(capabilities, "roots");
    session_initialize(request->channel->session, request->revision,
                       hosts_find(json_object_get(request->params, "clientInfo")), json_is_object(roots),
                       apps_are_shown(capabilities));

    json_t *result = describe_server(request);
    json_object_set_new(result, "protocolVersion", json_string(revision_name(request->revision)));
    json_object_set_new(result, "serverInfo", json_loads(SERVER_INFO, 0, NULL));
    return result;
}

static json_t *discover(Request *request, G_GNUC_UNUSED Fault *fault) {
    json_t *result = describe_server(request);
    json_object_set_new(result, "supportedVersions", json_pack("[s]", revision_name(REVISION_MODERN)));
    return result;
}

static json_t *acknowledge(G_GNUC_UNUSED Request *request, G_GNUC_UNUSED Fault *fault) {
    return json_object();
}

static void notify(Request *request, const char *method, json_t *params, bool is_needed) {
    g_autoptr(json_t) message =
        json_pack("{s:s, s:s, s:o}", "jsonrpc", "2.0", "method", method, "params", params);
    g_auto(Buffer) text = {0};
    json_value_append(&text, message);
    request->channel->type->send(request->channel, &text, is_needed);
}

/* No list ever changes, so nothing is honoured and the stream ends at once. */
static json_t *listen_for_changes(Request *request, G_GNUC_UNUSED Fault *fault) {
    json_t *meta = json_pack("{s:O}", META_PREFIX "subscriptionId", request->pending.id);
    notify(request, "notifications/subscriptions/acknowledged",
           json_pack("{s:{}, s:O}", "notifications", "_meta", meta), true);
    return json_pack("{s:o}", "_meta", meta);
}

static json_t *list_tools(Request *request, Fault *fault) {
    json_t *cursor = json_object_get(request->params, "cursor");
    if (cursor && !json_is_null(cursor)) {
        fault_set(fault, RPC_INVALID_PARAMS, "The cursor is not valid: the tools fit one page.");
        return NULL;
    }
    return json_pack("{s:o}", "tools", service_list_tools(request->service, request->channel->caller));
}

static HostTraits find_host(const Request *request) {
    json_t *meta = json_object_get(request->params, "_meta");
    const HostTraits *known = request->revision == REVISION_MODERN
                                  ? hosts_find(json_object_get(meta, META_PREFIX "clientInfo"))
                                  : session_host(request->channel->session);
    if (!known)
        return (HostTraits){0};
    HostTraits host = *known;
    host.shows_only_text |= request->revision < REVISION_2025_06_18;
    return host;
}

/* Other hosts get no view, since some hand a whole result to their model. */
static bool shows_apps(const Request *request) {
    json_t *meta = json_object_get(request->params, "_meta");
    if (json_is_true(json_object_get(meta, APPS_VIEW_KEY)))
        return true;
    return request->revision == REVISION_MODERN
               ? apps_are_shown(json_object_get(meta, META_PREFIX "clientCapabilities"))
               : session_shows_apps(request->channel->session);
}

static Call call_for(const Request *request) {
    return (Call){.caller = request->channel->caller,
                  .host = find_host(request),
                  .cancel = request->pending.cancel,
                  .seconds_queued = (double)(g_get_monotonic_time() - request->received) / G_USEC_PER_SEC,
                  .job_ended = audit_record_end,
                  .job_ended_data = request->audit};
}

static json_t *ask_service(Request *request, Fault *fault) {
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) params = request->params ? json_incref(request->params) : json_object();
    Call call = call_for(request);
    json_t *result = request->method->serve(request->service, &call, params, &error);
    if (result)
        return result;
    RpcCode code = error_is(error, ERROR_INVALID) ? RPC_INVALID_PARAMS : RPC_INTERNAL_ERROR;
    if (error_is(error, ERROR_UNKNOWN_TABLE)) {
        code = request->revision == REVISION_MODERN ? RPC_INVALID_PARAMS : RPC_MISSING_RESOURCE;
        fault->data = json_pack("{s:O*}", "uri", json_object_get(params, "uri"));
    }
    fault_set(fault, code, "%s", error->message);
    return NULL;
}

typedef struct {
    Request *request;
    json_t *token;
    uint64_t earlier_passes, rows, reported;
    gint64 next_report;
} ProgressReporter;

static void report_progress(void *data, uint64_t rows, uint64_t bytes) {
    ProgressReporter *progress = data;
    if (rows < progress->rows) /* the export has begun again, and progress may only rise */
        progress->earlier_passes += progress->rows;
    progress->rows = rows;
    uint64_t value = progress->earlier_passes + rows;
    gint64 now = g_get_monotonic_time();
    if (value <= progress->reported || now < progress->next_report || progress->request->pending.is_withdrawn)
        return;
    progress->reported = value;
    progress->next_report = now + PROGRESS_INTERVAL;

    json_t *params = json_pack("{s:O, s:I}", "progressToken", progress->token, "progress", (json_int_t)value);
    if (progress->request->revision >= REVISION_2025_03_26)
        json_object_set_new(
            params, "message",
            json_sprintf("%" G_GUINT64_FORMAT " rows, %" G_GUINT64_FORMAT " bytes", rows, bytes));
    notify(progress->request, "notifications/progress", params, false);
}

static void append_tool_result(Buffer *out, const ToolResult *result, Revision revision) {
    const Buffer *text = result->text.length ? &result->text : &result->structured;
    buffer_append_string(out, "{\"content\":[{\"type\":\"text\",\"text\":");
    json_text_append_string(out, text->length ? text->data : "", text->length);
    buffer_append_string(out, result->error ? "}],\"isError\":true" : "}]");
    if (!result->error && result->structured.length && revision >= REVISION_2025_06_18) {
        buffer_append_string(out, ",\"structuredContent\":");
        buffer_append(out, result->structured.data, result->structured.length);
    }
    if (revision == REVISION_MODERN)
        buffer_append_string(out, ",\"resultType\":\"complete\",\"_meta\":{\"" META_PREFIX
                                  "serverInfo\":" SERVER_INFO);
    if (result->view.length) {
        buffer_append_string(out, revision == REVISION_MODERN ? "," : ",\"_meta\":{");
        buffer_append_string(out, "\"" APPS_VIEW_KEY "\":");
        buffer_append(out, result->view.data, result->view.length);
    }
    if (revision == REVISION_MODERN || result->view.length)
        buffer_append_byte(out, '}');
    buffer_append_byte(out, '}');
}

const char *request_tool_name(const Request *request) {
    bool is_tool_call = !request->method->handle && !request->method->serve;
    return is_tool_call ? json_value_string(request->params, "name") : NULL;
}

int request_source(const Request *request) {
    const char *name = request_tool_name(request);
    json_t *arguments = json_object_get(request->params, "arguments");
    return name ? service_call_source(request->service, request->channel->caller, name, arguments) : -1;
}

bool request_is_export(const Request *request) {
    const char *name = request_tool_name(request);
    return name && service_tool_is_export(request->service, request->channel->caller, name);
}

static void record_call(const Request *request, const ToolResult *result) {
    const char *caller = request->channel->caller->name, *tool = request_tool_name(request);
    gint64 microseconds = g_get_monotonic_time() - request->received;
    if (result->job)
        audit_record_start(request->audit, caller, tool, result, microseconds);
    else
        audit_record_end(request->audit, caller, tool, result, microseconds);
}

/* Records a call that reached no tool. Always false. */
static bool record_fault(const Request *request, ErrorKind kind, const Fault *fault) {
    g_auto(ToolResult) result = {.error = g_error_new_literal(ROWTAP_ERROR, kind, fault->message)};
    if (request_tool_name(request))
        record_call(request, &result);
    return false;
}

static bool call_tool(Request *request, Buffer *reply, Fault *fault) {
    const char *name = request_tool_name(request);
    json_t *arguments = json_object_get(request->params, "arguments");
    if (!name || (arguments && !json_is_object(arguments) && !json_is_null(arguments)))
        return fault_set(fault, RPC_INVALID_PARAMS, "tools/call takes a name, and arguments as an object.");

    bool needs_roots = request->revision != REVISION_MODERN &&
                       service_tool_uses_files(request->service, request->channel->caller, name);
    g_auto(GStrv) roots = needs_roots ? session_roots(request->channel->session) : NULL;
    Caller caller = *request->channel->caller;
    caller.roots = (const char *const *)roots;
    ProgressReporter progress = {
        .request = request,
        .token = json_object_get(json_object_get(request->params, "_meta"), "progressToken")};
    bool wants_progress = json_is_string(progress.token) || json_is_number(progress.token);
    Call call = call_for(request);
    call.caller = &caller;
    call.host.shows_apps = shows_apps(request);
    call.progress = wants_progress ? report_progress : NULL;
    call.progress_data = &progress;

    g_auto(ToolResult) result = {0};
    if (!service_call_tool(request->service, &call, name, json_is_object(arguments) ? arguments : NULL,
                           &result)) {
        fault_set(fault, RPC_INVALID_PARAMS, "Unknown tool: %s", name);
        return record_fault(request, ERROR_REFUSED, fault);
    }
    record_call(request, &result);
    request->claimed = result.claimed;
    result.claimed = 0;
    message_begin_result(reply, request->pending.id);
    append_tool_result(reply, &result, request->revision);
    buffer_append_byte(reply, '}');
    return true;
}

void request_turn_away(Request *request, Fault *fault) {
    fault_set(fault, RPC_BUSY,
              "The server's queue of calls is full, or it can start no thread. Try again shortly.");
    record_fault(request, ERROR_BUSY, fault);
}

static void add_modern_members(json_t *result, const Method *method) {
    json_object_set_new(result, "resultType", json_string("complete"));
    if (method->traits & CACHEABLE) {
        json_object_set_new(result, "ttlMs", json_integer(0));
        json_object_set_new(result, "cacheScope", json_string("private"));
    }
    json_t *meta = json_pack("{s:o}", META_PREFIX "serverInfo", json_loads(SERVER_INFO, 0, NULL));
    json_object_update(meta, json_object_get(result, "_meta"));
    json_object_set_new(result, "_meta", meta);
}

bool request_answer(Request *request, Buffer *reply, Fault *fault) {
    const Method *method = request->method;
    if (!method->handle && !method->serve)
        return call_tool(request, reply, fault);
    g_autoptr(json_t) answer = method->handle ? method->handle(request, fault) : ask_service(request, fault);
    if (!answer)
        return false;
    g_autoptr(json_t) result = request->revision < REVISION_2025_11_25
                                   ? trim_to_revision(answer, request->revision)
                                   : json_copy(answer);
    if (request->revision == REVISION_MODERN)
        add_modern_members(result, method);
    message_begin_result(reply, request->pending.id);
    json_value_append(reply, result);
    buffer_append_byte(reply, '}');
    return true;
}

static const Method METHODS[] = {
    {"tools/call", BOTH_ERAS, NULL, NULL},
    {"tools/list", BOTH_ERAS | IMMEDIATE | CACHEABLE, list_tools, NULL},
    {"initialize", LEGACY | IMMEDIATE, initialize, NULL},
    {"ping", LEGACY | IMMEDIATE, acknowledge, NULL},
    {"server/discover", MODERN | IMMEDIATE | CACHEABLE, discover, NULL},
    {"subscriptions/listen", MODERN | IMMEDIATE, listen_for_changes, NULL},
    {"resources/list", BOTH_ERAS | CACHEABLE, NULL, service_list_resources},
    {"resources/templates/list", BOTH_ERAS | CACHEABLE, NULL, service_list_resource_templates},
    {"resources/read", BOTH_ERAS | CACHEABLE, NULL, service_read_resource},
    {"prompts/list", BOTH_ERAS | CACHEABLE, NULL, service_list_prompts},
    {"prompts/get", BOTH_ERAS, NULL, service_get_prompt},
    {"completion/complete", BOTH_ERAS, NULL, service_complete},
};

const Method *method_find(const char *name, Revision revision) {
    unsigned era = revision == REVISION_MODERN ? MODERN : LEGACY;
    for (size_t i = 0; i < G_N_ELEMENTS(METHODS); i++)
        if ((METHODS[i].traits & era) && g_str_equal(METHODS[i].name, name))
            return &METHODS[i];
    return NULL;
}

bool method_is_immediate(const Method *method) {
    return method->traits & IMMEDIATE;
}
