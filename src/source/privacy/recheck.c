/* Only a change that protects more counts, so that an ordinary migration fails no long export. */
#include "source/privacy/recheck.h"

#include "source/privacy/vetting.h"

static bool may_have_been_read(const Relation *earlier) {
    return !earlier || earlier->standing == STANDING_OPEN || earlier->standing == STANDING_PROJECTED;
}

/* A projection names its columns, and holds the query of a view that reads protected tables. */
static bool protects_more(const Relation *earlier, const Relation *now) {
    if (now->standing == STANDING_OPEN)
        return false;
    if (!earlier || earlier->standing != now->standing || (now->query && !earlier->query))
        return true;
    for (guint i = 0; i < earlier->columns->len; i++) {
        const RelationColumn *old = &g_array_index(earlier->columns, RelationColumn, i);
        const RelationColumn *column = relation_column(now, old->name);
        if (column && column->protection > old->protection)
            return true;
    }
    return false;
}

static bool has_changed(const Inventory *earlier, Inventory *now, const WantedName *wanted, bool *is_changed,
                        GError **error) {
    if (!wanted->is_table) {
        *is_changed =
            inventory_function_flags(now, wanted->name) && !inventory_function_flags(earlier, wanted->name);
        return true;
    }
    const Relation *old = inventory_find(earlier, wanted->database, wanted->name);
    Relation *relation = inventory_find(now, wanted->database, wanted->name);
    if (!relation || !may_have_been_read(old))
        return true;
    if (!vetting_judge(now, relation, error))
        return false;
    *is_changed = protects_more(old, relation);
    return true;
}

bool recheck_inventory(const Inventory *earlier, Inventory *now, GError **error) {
    bool is_changed = false, has_answer = inventory_ask_again(now, earlier, error);
    for (guint i = 0; has_answer && !is_changed && i < earlier->wanted->len; i++)
        has_answer = has_changed(earlier, now, earlier->wanted->pdata[i], &is_changed, error);
    return has_answer &&
           (!is_changed || error_set(error, ERROR_REFUSED,
                                     "The schema changed while the query ran, so its result could show "
                                     "hidden or masked data. Run it again."));
}
