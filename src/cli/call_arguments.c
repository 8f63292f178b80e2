/* jansson makes no string of bytes that are not UTF-8, and the argument would then be left out unnoticed. */
#include "cli/call_arguments.h"

static bool refuse(const char *key, GError **error) {
    return error_set(error, ERROR_INVALID, "The text for `%s` is not UTF-8.", key);
}

bool call_arguments_add(json_t *arguments, const char *key, const char *text, GError **error) {
    return !text || json_object_set_new(arguments, key, json_string(text)) == 0 || refuse(key, error);
}

bool call_arguments_add_list(json_t *arguments, const char *key, GStrv texts, GError **error) {
    if (!texts)
        return true;
    json_t *list = json_array();
    json_object_set_new(arguments, key, list);
    for (; *texts; texts++)
        if (json_array_append_new(list, json_string(*texts)) != 0)
            return refuse(key, error);
    return true;
}
