/* Embeds the page, and puts a chart into it. */
#include "chart/page.h"

#include "base/embed.h"
#include "os/file.h"

#define OPENING "<!doctype html>\n<!-- A chart by rowtap. -->"

EMBED_FILE(chart_page, CHART_PAGE_FILE);

void chart_page_append(Buffer *out, const Buffer *chart) {
    buffer_append_string(out, chart_page);
    buffer_append_string(out, "<script id=\"data\" type=\"application/json\">");
    /* Only a `<` can end a script or change how it is parsed, and JSON has one only in a string. */
    for (size_t i = 0; i < chart->length; i++) {
        if (chart->data[i] == '<')
            buffer_append_string(out, "\\u003c");
        else
            buffer_append_byte(out, chart->data[i]);
    }
    buffer_append_string(out, "</script>\n");
}

bool chart_page_is_at(const char *path) {
    char opening[sizeof OPENING] = "";
    FILE *file = g_fopen(path, OS_READ_MODE);
    if (!file)
        return false;
    bool is_page = fread(opening, strlen(OPENING), 1, file) == 1 && g_str_equal(opening, OPENING);
    fclose(file);
    return is_page;
}
