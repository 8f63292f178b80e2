/* Surveys another source, and names its tables that match some words. */
#include "catalog/side_search.h"

#include "base/thread.h"
#include "catalog/fuzzy.h"
#include "catalog/search.h"

#define SEARCH_SECONDS 3
#define MOST_NAMED 5

struct SideSearch {
    Resolver *resolver;
    const char *words;
    Access access;
    GThread *thread;
    GString *findings; /* sentences, each after a space; the thread's until it is joined */
    GError *failure;
};

static void *run(void *data) {
    SideSearch *side = data;
    g_autoptr(SchemaSurvey) survey = resolver_survey_aside(side->resolver, &side->access, &side->failure);
    if (!survey)
        return NULL;
    g_autoptr(Search) search = search_new(side->words);
    g_autoptr(GArray) matches = search_rank(search, survey->snapshots);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < matches->len; i++)
        g_ptr_array_add(names, schema_table_spell(g_array_index(matches, Match, i).table, NULL));
    if (names->len) {
        fuzzy_append_list(g_string_append(side->findings, " Matching: "), names, MOST_NAMED);
        g_string_append_c(side->findings, '.');
    }
    if (source_is_billed(resolver_source(side->resolver)))
        g_string_append(side->findings, " Columns not searched, since that is billed.");
    survey_append_gaps(side->findings, survey);
    return NULL;
}

SideSearch *side_search_start(Resolver *resolver, const char *words, const Access *access) {
    SideSearch *side = g_new(SideSearch, 1);
    *side = (SideSearch){resolver, words, access_narrow(access), .findings = g_string_new(NULL)};
    side->access.receipt = receipt_new(); /* a driver's state in it is for one source and one thread */
    cancel_after(side->access.cancel, SEARCH_SECONDS, "It did not answer in time.");
    side->thread = thread_start("side search", run, side, &side->failure);
    return side;
}

void side_search_append(GString *out, SideSearch *side) {
    g_clear_pointer(&side->thread, g_thread_join);
    if (side->failure)
        g_string_append_printf(side->findings, " Not searched: %.*s",
                               (int)strcspn(side->failure->message, "\n"), side->failure->message);
    if (side->findings->len)
        g_string_append_printf(out, "Source `%s`:%s\n", resolver_name(side->resolver), side->findings->str);
}

void side_search_free(SideSearch *side) {
    cancel_trip(side->access.cancel, ERROR_CANCELLED, "The call has ended.");
    g_clear_pointer(&side->thread, g_thread_join);
    receipt_free(side->access.receipt);
    access_clear(&side->access);
    g_string_free(side->findings, true);
    g_clear_error(&side->failure);
    g_free(side);
}
