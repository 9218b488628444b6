#include "cpu/kernels/kernels.h"

const FvPrimitives fv_cpu_primitives = {
    .map = fv_cpu_map,
    .extend = fv_cpu_extend,
    .separable = fv_cpu_separable,
    .box = fv_cpu_box,
    .correlate = fv_cpu_correlate,
    .rank = fv_cpu_rank,
    .resample = fv_cpu_resample,
    .moments = fv_cpu_moments,
    .histogram = fv_cpu_histogram,
    .label = fv_cpu_label,
    .tally = fv_cpu_tally,
    .lookup = fv_cpu_lookup,
    .warp = fv_cpu_warp,
    .bilateral = fv_cpu_bilateral,
    .distance = fv_cpu_distance,
    .rfft = fv_cpu_rfft,
    .irfft = fv_cpu_irfft,
    .filter_spectrum = fv_cpu_filter_spectrum,
    .dft = fv_cpu_dft,
};
