/* Reads an Arrow schema: which Field each type becomes, and how its values lie in an array. */
#pragma once

#include "base/error.h"
#include "data/schema.h"
#include "driver/arrow/abi.h"

/* In this order: what is mostly a number in a batch, what is spelled as text, bytes, and what
 * has children. */
typedef enum {
    ARROW_NULL,
    ARROW_BITS,
    ARROW_INTEGER, /* also a boolean of one byte */
    ARROW_FLOAT,
    ARROW_WIDE_NUMBER, /* a decimal, or an integer of more than 64 bits */
    ARROW_MOMENT,      /* a date, a time or a timestamp, in the Field's own unit */
    ARROW_DATE_IN_MILLISECONDS,
    ARROW_DURATION,
    ARROW_INTERVAL, /* its width tells which parts it has */
    ARROW_UUID,
    ARROW_FIXED_BYTES,
    ARROW_BYTES, /* or text; its width is that of an offset */
    ARROW_BYTES_VIEW,
    ARROW_LIST, /* or a map */
    ARROW_LIST_VIEW,
    ARROW_FIXED_LIST, /* its width is the number of elements */
    ARROW_STRUCT,
    ARROW_SPARSE_UNION, /* a union becomes a struct in which at most one member is not NULL */
    ARROW_DENSE_UNION,
    ARROW_DICTIONARY, /* its width is that of an index, and its one child holds the values */
    ARROW_RUNS,       /* its children hold the ends of the runs, and their values */
} ArrowLayout;

typedef struct ArrowType {
    ArrowLayout layout;
    size_t width; /* in bytes */
    bool is_unsigned;
    bool is_finite; /* of a moment: its largest values do not stand for infinity */
    int scale;      /* of a decimal or a duration */
    int8_t tag;     /* of a union's member */
    int64_t epoch;  /* of a moment: what the driver has added to the values that stand for infinity */
    struct ArrowType *children;
    size_t child_count;
} ArrowType;

/* Fills in two zeroed structs, which need clearing after a failure too. The type's name is Arrow's. */
bool arrow_type_read(const ArrowSchema *schema, ArrowType *type, Field *field, GError **error);
void arrow_type_clear(ArrowType *type);

/* The value of a key of the schema's metadata, or "". The caller frees it. */
char *arrow_type_metadata(const ArrowSchema *schema, const char *wanted);

/* Corrects how a driver's column was read, or refuses one whose values the driver would get wrong. */
typedef bool ArrowAmend(const ArrowSchema *schema, ArrowType *type, Field *field, GError **error);
