/* Finds out what a person's terminal can show, and makes text safe to print there. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_DOUBTFUL,
    STYLE_BAD,
} Style;

/* Whether the stream is a terminal that understands escape sequences. */
bool terminal_is_capable(FILE *stream);

/* The escape sequence; empty if the stream is no such terminal, or NO_COLOR is set. */
const char *terminal_style(FILE *stream, Style style);

/* A copy in which characters that a terminal would obey are spelled out, as `\n` or `\u001b`. */
char *terminal_make_safe(const char *text, size_t length, bool keep_lines);

/* Finds how much of a safe text fits in `room` columns. Returns where that part ends, and sets
 * its `width`. */
const char *terminal_fit(const char *text, size_t room, size_t *width);

/* Prints a line of text from a database or a file's name to standard error, made safe. */
void terminal_print_line(const char *label, const char *text);

/* Prints the `notes` and `bytes_billed` of a result to standard error. */
void terminal_print_receipt(const json_t *result);
