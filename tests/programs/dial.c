/* dial URL SQL BASTION PASSWORD...: runs the SQL once for each password, each time on a new source that has
 * the bastion as its `ssh`, and a `password_command` that prints the password. "-" leaves either out. Prints
 * "ok", or the engine's code and the message, for each. */
#include "source/result_stream.h"

#include <stdio.h>

static bool run(const SourceSetting *setting, const char *text, GError **error) {
    g_autoptr(Source) source = source_new(setting, (ConnectionBudget){.max_connections = 1}, error);
    if (!source)
        return false;
    g_auto(Access) access = access_begin(NULL, NULL);
    SqlText sql = {.text = text, .length = strlen(text)};
    g_autoptr(ResultStream) stream = source_read(source, &sql, 0, &access, error);
    g_autoptr(Batch) batch = stream ? batch_new(result_stream_schema(stream), SIZE_MAX) : NULL;
    Fetch fetch = batch ? FETCH_MORE : FETCH_FAILED;
    while (fetch == FETCH_MORE)
        fetch = result_stream_fetch(stream, batch, error);
    return fetch == FETCH_END;
}

int main(int count, char **arguments) {
    g_assert(count >= 5);
    cancel_set_up(NULL);
    for (int i = 4; i < count; i++) {
        char *command[] = {"echo", arguments[i], NULL};
        SourceSetting setting = {.name = "dialled",
                                 .url = arguments[1],
                                 .password_command = g_str_equal(arguments[i], "-") ? NULL : command,
                                 .ssh = g_str_equal(arguments[3], "-") ? NULL : arguments[3]};
        g_autoptr(GError) error = NULL;
        if (run(&setting, arguments[2], &error))
            puts("ok");
        else
            printf("[%s] %s\n", error_engine_code(error), g_strdelimit(error->message, "\n", ' '));
    }
    return 0;
}
