#include "cpu/kernels/kernels.h"

const FvPrimitives fv_cpu_primitives = {
    .map = fv_cpu_map,
    .extend = fv_cpu_extend,
    .separable = fv_cpu_separable,
    .correlate = fv_cpu_correlate,
};
