/* Reads a column's summary off its groups of values. */
#pragma once

#include "catalog/profile/groups.h"
#include "catalog/profile/summary.h"

typedef struct {
    const Field *field;
    TypeKind kind; /* whose order the values have */
    uint64_t rows; /* with the NULLs */
    bool has_values, has_range;
} Ranking;

/* Sets the counts, and as asked the common values and the range, where the type has one. */
void ranking_summarise(const Ranking *ranking, const ValueGroups *groups, ColumnSummary *summary);
