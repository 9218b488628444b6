/* How the `lookup` primitive finds an entry. Both back ends compile these. */
#pragma once

#include "backend/backend.h"

/* One channel of a table. */
typedef struct {
    const float *entries;
    ptrdiff_t stride;
    double low, scale, last;
    bool smooth;
} FvTable;

FV_FORMULA FvTable fv_table_of(FvImage table, FvDomain domain)
{
    double scale = (table.width - domain.smooth) / (domain.high - domain.low);
    FvTable first = {(const float *)table.data, table.x_stride, domain.low, scale,
                     table.width - 1.0,         domain.smooth};
    return first;
}

FV_FORMULA float fv_look_up(const FvTable *table, double value)
{
    if (isnan(value))
        return NAN;
    double position = (value - table->low) * table->scale;
    position = position > 0 ? FV_MIN(position, table->last) : 0;
    int index = (int)position;
    const float *entry = table->entries + index * table->stride;
    float share = (float)(position - index);
    return table->smooth && share > 0 ? *entry + (entry[table->stride] - *entry) * share : *entry;
}
