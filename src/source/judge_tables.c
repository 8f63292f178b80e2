/* Judges tables by a source's rules, for a listing. */
#include "source/action.h"
#include "source/privacy/vetting.h"
#include "source/source.h"

typedef struct {
    const Source *source;
    const GArray *tables;
    Query query;
    Inventory *inventory;
} TableInquiry;

/* One broken view fails a question about many tables, and must not cost the listing the others. */
static bool can_go_on(const TableInquiry *inquiry, GError **failure, GError **error) {
    bool is_of_table = error_is(*failure, ERROR_QUERY) || error_is(*failure, ERROR_UNKNOWN_TABLE) ||
                       error_is(*failure, ERROR_UNKNOWN_COLUMN);
    if (is_of_table && !inquiry->inventory->connection->is_broken &&
        !cancel_is_tripped(inquiry->query.cancel))
        g_clear_error(failure);
    if (!*failure)
        return true;
    g_propagate_error(error, g_steal_pointer(failure));
    return false;
}

static bool ask_together(const TableInquiry *inquiry, GError **error) {
    for (guint i = 0; i < inquiry->tables->len; i++) {
        const TableName *name = &g_array_index(inquiry->tables, TableName, i);
        if (!inventory_want_table(inquiry->inventory, name->database, name->table, error))
            return false;
    }
    if (!inventory_ask(inquiry->inventory, error))
        return false;
    for (guint i = 0; i < inquiry->tables->len; i++) {
        const TableName *name = &g_array_index(inquiry->tables, TableName, i);
        Relation *relation = inventory_find(inquiry->inventory, name->database, name->table);
        if (relation && !vetting_prepare(inquiry->inventory, relation, error))
            return false;
    }
    return inventory_ask(inquiry->inventory, error);
}

static bool judge_one(Inventory *inventory, const TableName *name, GError **error) {
    if (!inventory_find(inventory, name->database, name->table) &&
        !(inventory_want_table(inventory, name->database, name->table, error) &&
          inventory_ask(inventory, error)))
        return false;
    Relation *relation = inventory_find(inventory, name->database, name->table);
    return !relation || vetting_judge(inventory, relation, error);
}

static bool answer(Lease *lease, void *data, GError **error) {
    TableInquiry *inquiry = data;
    inventory_free(inquiry->inventory);
    inquiry->inventory = inventory_new(inquiry->source->driver, lease->connection, &inquiry->query,
                                       inquiry->source->rules, error);
    GError *failure = NULL;
    if (!inquiry->inventory || (!ask_together(inquiry, &failure) && !can_go_on(inquiry, &failure, error)))
        return false;
    for (guint i = 0; i < inquiry->tables->len; i++)
        if (!judge_one(inquiry->inventory, &g_array_index(inquiry->tables, TableName, i), &failure) &&
            !can_go_on(inquiry, &failure, error))
            return false;
    inquiry->inventory->connection = NULL;
    return true;
}

Inventory *source_judge_tables(Source *source, const GArray *tables, const Access *access, GError **error) {
    TableInquiry inquiry = {source, tables, {.cancel = access->cancel, .receipt = access->receipt}, NULL};
    if (!source_act_and_release(source, access, &(SourceAction){.start = answer, .data = &inquiry}, error))
        g_clear_pointer(&inquiry.inventory, inventory_free);
    return inquiry.inventory;
}
