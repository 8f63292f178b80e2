/* Turns the JSON values of `params` into the Parameters that drivers bind. */
#include "tools/common/bound_sql.h"

#include "data/json_number.h"
#include "data/number.h"

#include <math.h>
#include <string.h>

/* `plain` has no exponent. */
static Parameter spell_exactly(BoundSql *bound, Parameter parameter, const char *plain) {
    parameter.text = g_string_chunk_insert(bound->spellings, plain);
    parameter.length = strlen(plain);
    parameter.is_long = !number_read_integer(plain, parameter.length, &parameter.integer);
    parameter.kind = parameter.is_long ? PARAMETER_REAL : PARAMETER_INTEGER;
    return parameter;
}

/* Beyond 2^53 several integers round to one double, so an engine that compares them as doubles finds 1e16
 * equal to 10000000000000001. Such a number gets a second form, as an integer. There is none if the double
 * differs from the number as written, as for 1e23, since the integer would then miss that value in a float
 * column. */
static const Parameter *find_exact_form(BoundSql *bound, Parameter parameter, json_t *value) {
    if (fabs(parameter.real) <= NUMBER_SAFE_INTEGER)
        return NULL;
    char held[JSON_NUMBER_MOST_DIGITS];
    g_autofree char *plain = json_number_plain_text(value);
    if (!g_str_equal(plain, g_ascii_formatd(held, sizeof held, "%.0f", parameter.real)))
        return NULL;
    parameter = spell_exactly(bound, parameter, plain);
    Parameter *exact = g_memdup2(&parameter, sizeof parameter);
    g_ptr_array_add(bound->exact_forms, exact);
    return exact;
}

static bool add_long_number(BoundSql *bound, Parameter parameter, json_t *value, GError **error) {
    g_autofree char *plain = json_number_plain_text(value);
    if (!plain)
        return error_set(
            error, ERROR_INVALID,
            "The parameter `%s` has too many digits to be bound exactly. Send it as a string, and "
            "cast that in the SQL.",
            parameter.name);
    parameter = spell_exactly(bound, parameter, plain);
    g_array_append_val(bound->parameters, parameter);
    return true;
}

/* `parameter` has its name, and says whether it is in a list. */
static bool add_value(BoundSql *bound, Parameter parameter, json_t *value, GError **error) {
    if (json_number_long_text(value))
        return add_long_number(bound, parameter, value, error);
    char spelling[NUMBER_TEXT_MAX];
    switch (json_typeof(value)) {
    case JSON_NULL:
        parameter.kind = PARAMETER_NULL;
        break;
    case JSON_TRUE:
    case JSON_FALSE:
        parameter.kind = PARAMETER_BOOLEAN;
        parameter.integer = json_is_true(value);
        parameter.text = parameter.integer ? "true" : "false";
        parameter.length = strlen(parameter.text);
        break;
    case JSON_INTEGER:
        parameter.kind = PARAMETER_INTEGER;
        parameter.integer = json_integer_value(value);
        parameter.length = (size_t)(number_write_integer(spelling, parameter.integer) - spelling);
        parameter.text = g_string_chunk_insert_len(bound->spellings, spelling, (gssize)parameter.length);
        break;
    case JSON_REAL:
        parameter.kind = PARAMETER_REAL;
        parameter.real = json_real_value(value);
        parameter.exact = find_exact_form(bound, parameter, value);
        parameter.length = (size_t)(number_write_float(spelling, parameter.real, 64) - spelling);
        parameter.text = g_string_chunk_insert_len(bound->spellings, spelling, (gssize)parameter.length);
        break;
    case JSON_STRING:
        parameter.kind = PARAMETER_TEXT;
        parameter.text = json_string_value(value);
        parameter.length = json_string_length(value);
        break;
    default:
        return error_set(error, ERROR_INVALID,
                         "The parameter `%s` must be a string, number, boolean or null, or a list of those.",
                         parameter.name);
    }
    g_array_append_val(bound->parameters, parameter);
    return true;
}

static bool add_values(BoundSql *bound, const char *name, json_t *value, GError **error) {
    if (!json_is_array(value))
        return add_value(bound, (Parameter){.name = name}, value, error);
    if (!json_array_size(value))
        return error_set(error, ERROR_INVALID, "The parameter `%s` is an empty list, which SQL cannot spell.",
                         name);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!add_value(bound, (Parameter){.name = name, .is_in_list = true}, json_array_get(value, i), error))
            return false;
    return true;
}

bool bound_sql_init(BoundSql *bound, const char *text, size_t length, json_t *values, GError **error) {
    bound->sql = (SqlText){.text = text, .length = length};
    if (!json_object_size(values))
        return true;
    bound->values = json_incref(values);
    bound->parameters = g_array_new(false, false, sizeof(Parameter));
    bound->exact_forms = g_ptr_array_new_with_free_func(g_free);
    bound->spellings = g_string_chunk_new(NUMBER_TEXT_MAX);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (values, name, value) {
        if (!add_values(bound, name, value, error))
            return false;
    }
    bound->sql.parameters = &g_array_index(bound->parameters, Parameter, 0);
    bound->sql.parameter_count = bound->parameters->len;
    return true;
}

bool bound_sql_of_arguments(BoundSql *bound, json_t *arguments, GError **error) {
    json_t *query = json_object_get(arguments, "query");
    return bound_sql_init(bound, json_string_value(query), json_string_length(query),
                          json_object_get(arguments, "params"), error);
}

void bound_sql_clear(BoundSql *bound) {
    g_clear_pointer(&bound->values, json_decref);
    g_clear_pointer(&bound->parameters, g_array_unref);
    g_clear_pointer(&bound->exact_forms, g_ptr_array_unref);
    g_clear_pointer(&bound->spellings, g_string_chunk_free);
}
