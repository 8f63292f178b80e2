/* Fills in the marks of a piece of SQL, in one pass, so that braces in a name stay as they are. No state. */
#pragma once

#include <glib.h>

typedef struct {
    const char *mark; /* begins with `{` */
    const char *text;
} TemplateValue;

/* `values` ends with a zeroed one. */
void template_fill(GString *out, const char *template, const TemplateValue *values);

/* Appends the template with `text` in the place of each `{}`. */
void template_wrap(GString *out, const char *template, const char *text);
