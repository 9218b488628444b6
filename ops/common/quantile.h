/* Order statistics of a few values on the host. */
#pragma once

double *fv_sort(double *values, int count); /* in place, upward */
/* The value that has this share of the sorted ones below it, or 0 if there are none. */
double fv_quantile(const double *sorted, int count, double share);
