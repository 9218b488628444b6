#include "ops/common/quantile.h"

#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

double *fv_sort(double *values, int count)
{
    qsort(values, count, sizeof *values, ascending);
    return values;
}

double fv_quantile(const double *sorted, int count, double share)
{
    return count ? sorted[(int)(share * count)] : 0;
}
