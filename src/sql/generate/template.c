/* Copies a template from brace to brace. */
#include "sql/generate/template.h"

#include <string.h>

void template_fill(GString *out, const char *template, const TemplateValue *values) {
    for (const char *brace; (brace = strchr(template, '{'));) {
        const TemplateValue *value = values;
        while (value->mark && !g_str_has_prefix(brace, value->mark))
            value++;
        g_string_append_len(out, template, brace - template);
        g_string_append(out, value->mark ? value->text : "{");
        template = brace + strlen(value->mark ?: "{");
    }
    g_string_append(out, template);
}

void template_wrap(GString *out, const char *template, const char *text) {
    template_fill(out, template, (TemplateValue[]){{"{}", text}, {0}});
}
