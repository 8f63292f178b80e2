/* Passes the file's bytes through a decompressor, and then through iconv. */
#include "driver/duckdb/readers/text_input.h"

#include "base/decompressor.h"
#include "base/text_file.h"

#include <errno.h>

#define PIECE_BYTES (64 * KIBIBYTE)
#define MOST_GROWTH 4 /* of a byte, when it is converted */

struct TextInput {
    Cancel *cancel;
    FILE *file;
    Decompressor decompressor; /* has no coding for a plain file */
    bool has_ended, has_mark;
    Buffer bytes; /* uncompressed, and not yet given out */
    GIConv converter;
    const char *encoding; /* NULL for UTF-8 */
};

static bool read_piece(TextInput *input, Buffer *out, GError **error) {
    size_t count = fread(buffer_reserve(out, PIECE_BYTES), 1, PIECE_BYTES, input->file);
    out->length += count;
    input->has_ended = count == 0;
    return !ferror(input->file) || error_set(error, ERROR_QUERY, "%s.", g_strerror(errno));
}

static bool read_bytes(TextInput *input, GError **error) {
    Decompressor *packed = &input->decompressor;
    if ((!packed->coding || !decompressor_step(packed, &input->bytes)) &&
        !read_piece(input, packed->coding ? &packed->input : &input->bytes, error))
        return false;
    bool is_cut = input->has_ended && packed->state && packed->outcome != STEP_AT_END;
    if (is_cut || packed->outcome == STEP_FAILED)
        return error_set(error, ERROR_QUERY,
                         "Its compressed data is damaged, cut short, or not what its extension says.");
    return cancel_check(input->cancel, error);
}

static bool choose_encoding(TextInput *input, const char *given, GError **error) {
    size_t mark = 0;
    const char *declared = text_file_find_mark(input->bytes.data, input->bytes.length, &mark);
    buffer_drop_start(&input->bytes, mark);
    input->has_mark = mark > 0;
    if (input->has_mark)
        input->encoding = g_str_equal(declared, "UTF-8") ? NULL : declared;
    else
        input->encoding = g_strcmp0(given, "latin-1") == 0 ? "ISO-8859-1" : given; /* DuckDB's spelling */
    if (!input->encoding)
        return !memchr(input->bytes.data, '\0', MIN(input->bytes.length, 2)) ||
               error_set(
                   error, ERROR_INVALID,
                   "It begins like UTF-16, but has no byte-order mark. Save it as UTF-8, or give the reader "
                   "encoding = 'UTF-16LE'.");
    GIConv converter = g_iconv_open("UTF-8", input->encoding);
    input->converter = (intptr_t)converter == -1 ? NULL : converter;
    return input->converter ||
           error_set(error, ERROR_INVALID, "The encoding `%s` is unknown.", input->encoding);
}

TextInput *text_input_open(const FileReading *reading, GError **error) {
    g_autoptr(TextInput) input = g_new0(TextInput, 1);
    input->cancel = reading->session->cancel;
    input->file = g_fopen(reading->file->path, OS_READ_MODE);
    if (!input->file) {
        g_set_error(error, ROWTAP_ERROR, ERROR_QUERY, "%s.", g_strerror(errno));
        return NULL;
    }
    input->decompressor.coding = coding_find(reading->file->compression);
    buffer_reserve(&input->bytes, 1);
    while (input->bytes.length < sizeof(uint32_t) && !input->has_ended)
        if (!read_bytes(input, error))
            return NULL;
    return choose_encoding(input, file_option(reading->options, "encoding"), error) ? g_steal_pointer(&input)
                                                                                    : NULL;
}

void text_input_free(TextInput *input) {
    if (input->file)
        fclose(input->file);
    decompressor_clear(&input->decompressor);
    if (input->converter)
        g_iconv_close(input->converter);
    buffer_clear(&input->bytes);
    g_free(input);
}

static bool convert(TextInput *input, Buffer *text, GError **error) {
    char *from = input->bytes.data;
    gsize left = input->bytes.length, room = MOST_GROWTH * left;
    char *to = buffer_reserve(text, room);
    bool is_valid = g_iconv(input->converter, &from, &left, &to, &room) != (gsize)-1 ||
                    (errno != EILSEQ && !input->has_ended);
    buffer_end_at(text, to);
    buffer_drop_start(&input->bytes, input->bytes.length - left);
    return is_valid || error_set(error, ERROR_INVALID, "Its text is not valid %s.", input->encoding);
}

bool text_input_read(TextInput *input, Buffer *text, GError **error) {
    if (!input->has_ended && !read_bytes(input, error))
        return false;
    if (input->converter)
        return convert(input, text, error);
    buffer_append(text, input->bytes.data, input->bytes.length);
    input->bytes.length = 0;
    return true;
}

bool text_input_has_ended(const TextInput *input) {
    return input->has_ended && input->bytes.length == 0;
}

bool text_input_is_converted(const TextInput *input) {
    return input->converter != NULL;
}

bool text_input_has_mark(const TextInput *input) {
    return input->has_mark;
}
