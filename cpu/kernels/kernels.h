/* The primitives of backend/backend.h, which says what each computes. Beyond the scratch that
 * backend/primitives.c counts, each thread takes room for one tile: mostly under 2 MiB. */
#pragma once

#include "backend/backend.h"
#include "cpu/kernels/rows.h"
#include "cpu/runtime/tiles.h"

#define FV_PRIMITIVE(name) \
    __typeof__(*((FvPrimitives *)0)->name) fv_cpu_##name FV_PER_ISA(fv_cpu_##name)

FV_PRIMITIVE(map);
FV_PRIMITIVE(extend);
FV_PRIMITIVE(separable);
FV_PRIMITIVE(box);
FV_PRIMITIVE(correlate);
FV_PRIMITIVE(rank);
FV_PRIMITIVE(resample);
FV_PRIMITIVE(moments);
FV_PRIMITIVE(min_max_loc);
FV_PRIMITIVE(histogram);
FV_PRIMITIVE(label);
FV_PRIMITIVE(enforce_connectivity);
FV_PRIMITIVE(slic_assign);
FV_PRIMITIVE(region_stats);
FV_PRIMITIVE(prefix_sum);
FV_PRIMITIVE(compact);
FV_PRIMITIVE(prominence);
FV_PRIMITIVE(clahe_histograms);
FV_PRIMITIVE(clahe_lookup);
FV_PRIMITIVE(lookup);
FV_PRIMITIVE(warp);
FV_PRIMITIVE(bilateral);
FV_PRIMITIVE(nlmeans);
FV_PRIMITIVE(distance);
FV_PRIMITIVE(disk_morphology);
FV_PRIMITIVE(reconstruct);
FV_PRIMITIVE(watershed);
FV_PRIMITIVE(thin);
FV_PRIMITIVE(trace_contours);
FV_PRIMITIVE(hough);
FV_PRIMITIVE(biharmonic_step);
FV_PRIMITIVE(rfft);
FV_PRIMITIVE(irfft);
FV_PRIMITIVE(filter_spectrum);
FV_PRIMITIVE(dft_rows);
FV_PRIMITIVE(dft);

extern const FvPrimitives fv_cpu_primitives FV_PER_ISA(fv_cpu_primitives);
