/* The strongest local maxima of a field, by non-maximum suppression. Only their list comes to the
 * host. */
#pragma once

#include "ops/common/search.h"

typedef struct {
    int radius_x, radius_y; /* at least 1; nothing so near a maximum is higher, or a maximum too */
    int margin_y;           /* rows at the top and the bottom that count only as neighbors */
    double floor, share; /* a maximum is above the floor, and this share of the greatest sample */
    int limit;
} FvMaximaRules;

typedef struct {
    const FvPeak *items; /* the highest first, and equals in raster order; NULL in a dry run */
    int count;           /* there, the most that there can be */
    bool is_truncated;   /* there are more than the limit */
} FvMaxima;

/* `field` is one channel of finite samples, and the floor is not negative. Waits. */
FvMaxima fv_local_maxima(FvExec *x, FvImage field, FvMaximaRules rules);
