/* http_get URL...: fetches each URL with one HTTP client that accepts compression. Prints a line for each,
 * with the body's MD5 and the most of it that was held at once, or with the error. */
#include "net/http_client.h"

#include <stdio.h>

static void fetch(HttpClient *client, const char *url) {
    g_autoptr(Cancel) cancel = cancel_new(NULL);
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);
    g_autoptr(GError) error = NULL;
    HttpRequest request = {.url = url, .accepts_compression = true, .cancel = cancel};
    Buffer *body = http_body(client);
    size_t most_held = 0;
    Flow flow = http_send(client, &request, &error) ? FLOW_MORE : FLOW_FAILED;
    for (; flow == FLOW_MORE; flow = http_receive(client, &error)) {
        g_checksum_update(digest, (const guchar *)body->data, (gssize)body->length);
        most_held = MAX(most_held, body->length);
        body->length = 0;
    }
    if (flow == FLOW_END)
        printf("%s %zu\n", g_checksum_get_string(digest), most_held);
    else
        puts(error->message);
}

int main(int count, char **arguments) {
    cancel_set_up(NULL);
    const HttpOptions options = {0};
    g_autoptr(HttpClient) client = http_client_new("the server", &options);
    for (int i = 1; i < count; i++)
        fetch(client, arguments[i]);
    return 0;
}
