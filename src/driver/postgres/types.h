/* PostgreSQL's types, and the fields that they map to. A TypeTable belongs to one connection. Its types
 * never change and last as long as it does, so other threads may read them. */
#pragma once

#include "data/schema.h"
#include "driver/catalog.h"

enum {
    OID_INFERRED = 0,

    OID_TEXT = 25,
    OID_OID = 26,

    OID_CHARACTER = 1042,
    OID_VARCHAR = 1043,
    OID_NUMERIC = 1700,
};

typedef struct PostgresType {
    uint32_t oid; /* of the underlying type, for a domain */
    TypeKind kind;
    uint16_t bits;
    char delimiter;   /* LIST: between the elements */
    bool is_binary;   /* it comes in the server's binary format; see binary_format.h */
    int32_t modifier; /* a domain's length or precision; else 0 or less */
    const char *name;
    const struct PostgresType *element;
} PostgresType;

typedef struct TypeTable TypeTable;

/* Starts with the common built-in types. */
TypeTable *type_table_new(void);
void type_table_free(TypeTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TypeTable, type_table_free)

/* NULL for a type that has yet to be learnt. */
const PostgresType *type_table_find(const TypeTable *table, uint32_t oid);

/* Learns a type, and those that it is made of. `ask` runs a query on the catalog. */
typedef Rows *(*TypeQuestion)(void *data, const char *sql, GError **error);
bool type_table_learn(TypeTable *table, uint32_t oid, TypeQuestion ask, void *data, GError **error);

/* Fills all of a zeroed field but its name. */
void type_describe(const PostgresType *type, int32_t modifier, Field *field);
