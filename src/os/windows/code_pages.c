/* Windows has no iconv, and FreeTDS's stand-in for it would give wrong text. It reads each code page that it
 * does not know as Latin-1, and lets half of a surrogate pair through. The linker sends its calls here. */
#include <errno.h>
#include <glib.h>
#include <stdbool.h>

#define NO_CONVERTER ((void *)-1)

void *__real_tds_sys_iconv_open(const char *to, const char *from);
size_t __real_tds_sys_iconv(void *converter, char **in, size_t *in_left, char **out, size_t *out_left);

typedef struct {
    void *own;    /* FreeTDS's, which is the faster, and needs no closing */
    GIConv other; /* if it has none */
    bool reads_utf16;
} TextConverter;

void *__wrap_tds_sys_iconv_open(const char *to, const char *from) {
    TextConverter converter = {__real_tds_sys_iconv_open(to, from), NO_CONVERTER,
                               g_str_equal(from, "UTF-16LE") || g_str_equal(from, "UCS-2LE")};
    if (converter.own == NO_CONVERTER && (converter.other = g_iconv_open(to, from)) == NO_CONVERTER)
        return NO_CONVERTER;
    return g_memdup2(&converter, sizeof converter);
}

int __wrap_tds_sys_iconv_close(TextConverter *converter) {
    if (converter->other != NO_CONVERTER)
        g_iconv_close(converter->other);
    g_free(converter);
    return 0;
}

/* The bytes before the first character that is broken, or not yet whole. `fault` says which, as
 * iconv does. */
static size_t whole_utf16(const guchar *text, size_t length, int *fault) {
    size_t at = 0;
    for (; at + 2 <= length; at += 2) {
        if ((text[at + 1] & 0xf8) != 0xd8)
            continue;
        bool is_first_half = text[at + 1] < 0xdc;
        if (is_first_half && at + 4 > length)
            break;
        *fault = EILSEQ;
        if (!is_first_half || (text[at + 3] & 0xfc) != 0xdc)
            return at;
        at += 2;
    }
    *fault = EINVAL;
    return at;
}

size_t __wrap_tds_sys_iconv(TextConverter *converter, char **in, size_t *in_left, char **out,
                            size_t *out_left) {
    if (converter->own == NO_CONVERTER)
        return g_iconv(converter->other, in, in_left, out, out_left);
    if (!converter->reads_utf16 || !in || !*in)
        return __real_tds_sys_iconv(converter->own, in, in_left, out, out_left);
    int fault = 0;
    size_t whole = whole_utf16((const guchar *)*in, *in_left, &fault), rest = *in_left - whole;
    size_t result = __real_tds_sys_iconv(converter->own, in, &whole, out, out_left);
    *in_left = whole + rest;
    if (result == (size_t)-1 || !rest)
        return result;
    errno = fault;
    return (size_t)-1;
}
