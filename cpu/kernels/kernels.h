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
FV_PRIMITIVE(extremes);
FV_PRIMITIVE(histogram);
FV_PRIMITIVE(label);
FV_PRIMITIVE(pieces);
FV_PRIMITIVE(nearest_center);
FV_PRIMITIVE(tally);
FV_PRIMITIVE(scan);
FV_PRIMITIVE(compact);
FV_PRIMITIVE(prominence);
FV_PRIMITIVE(cell_histograms);
FV_PRIMITIVE(cell_lookup);
FV_PRIMITIVE(lookup);
FV_PRIMITIVE(warp);
FV_PRIMITIVE(bilateral);
FV_PRIMITIVE(nonlocal);
FV_PRIMITIVE(distance);
FV_PRIMITIVE(disk);
FV_PRIMITIVE(reconstruct);
FV_PRIMITIVE(watershed);
FV_PRIMITIVE(thin);
FV_PRIMITIVE(outline);
FV_PRIMITIVE(project);
FV_PRIMITIVE(relax);
FV_PRIMITIVE(rfft);
FV_PRIMITIVE(irfft);
FV_PRIMITIVE(filter_spectrum);
FV_PRIMITIVE(dft_rows);
FV_PRIMITIVE(dft);

extern const FvPrimitives fv_cpu_primitives FV_PER_ISA(fv_cpu_primitives);
