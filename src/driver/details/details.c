/* Adds plain details to an answer, and looks for them. */
#include "driver/details/details.h"

void details_add(Rows *details, const char *kind, const char *name, const char *text) {
    const char *cells[DETAILS_WIDTH] = {[DETAILS_KIND] = kind, [DETAILS_NAME] = name, [DETAILS_TEXT] = text};
    rows_add(details, cells, DETAILS_WIDTH);
}

bool details_have(const Rows *details, const char *kind, const char *pattern) {
    for (size_t row = 0; row < rows_count(details); row++)
        if (g_strcmp0(rows_text(details, row, DETAILS_KIND), kind) == 0 &&
            (!pattern || g_regex_match_simple(pattern, rows_text(details, row, DETAILS_TEXT) ?: "", 0, 0)))
            return true;
    return false;
}
