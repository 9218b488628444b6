/* The primitives that a back end provides, in a table for each family. A back end knows no
 * operation by name, and operations reach it only through backend/primitives.h. */
#pragma once

#include "backend/families/filters.h"
#include "backend/families/fourier.h"
#include "backend/families/geometry.h"
#include "backend/families/measures.h"
#include "backend/families/morphology.h"
#include "backend/families/pointwise.h"
#include "backend/families/regions.h"

FV_BEGIN_C

/* Each back end declares its functions and fills its tables from this list. */
/* clang-format off */
#define FV_PRIMITIVES(X) \
    X(pointwise, map) X(pointwise, lookup) X(pointwise, clahe_histograms) \
    X(pointwise, clahe_lookup) \
    X(geometry, extend) X(geometry, resample) X(geometry, warp) \
    X(filters, separable) X(filters, box) X(filters, correlate) X(filters, rank) \
    X(filters, bilateral) X(filters, nlmeans) X(filters, ridges) X(filters, biharmonic_step) \
    X(morphology, disk_morphology) X(morphology, distance) X(morphology, reconstruct) \
    X(morphology, thin) X(morphology, lower_envelope) \
    X(regions, label) X(regions, slic_assign) X(regions, enforce_connectivity) \
    X(regions, marked_components) \
    X(regions, watershed) X(regions, region_stats) X(regions, trace_contours) \
    X(measures, moments) X(measures, min_max_loc) X(measures, histogram) X(measures, prefix_sum) \
    X(measures, compact) X(measures, prominence) X(measures, hough) \
    X(fourier, rfft) X(fourier, irfft) X(fourier, filter_spectrum) X(fourier, fourier_filter) \
    X(fourier, dft) X(fourier, dft_rows)
/* clang-format on */

#define FV_PRIMITIVE_ID(family, name) FV_CALL_##name,
typedef enum { FV_PRIMITIVES(FV_PRIMITIVE_ID) } FvPrimitiveId;

/* What a call's scratch memory follows from. The images need no data. */
typedef struct {
    FvPrimitiveId primitive;
    FvImage dst, src;
    int window_x, window_y; /* how many samples of src a result reads along each axis */
    bool is_extreme;        /* `rank` takes the least or the greatest of them */
} FvCall;

/* Unless it says otherwise, a primitive
 *  - takes views with any strides; reads U8, U16, F32 and I32, and writes U8, U16 and F32;
 *  - computes in float, each channel on its own, and knows nothing of alpha or kind;
 *  - has a dst of src's size and channels, which overlaps no input;
 *  - has read any argument in host memory by the time that it returns;
 *  - gives the same bits for the same input, whatever the load and the number of threads;
 *  - takes its scratch from the stream, within the bound that `scratch` states;
 *  - records a failure in the stream, and looks at fv_stream_alive during long work. */
typedef struct FvPrimitives {
    FvPointwiseTable pointwise;
    FvGeometryTable geometry;
    FvFiltersTable filters;
    FvMorphologyTable morphology;
    FvRegionsTable regions;
    FvMeasuresTable measures;
    FvFourierTable fourier;

    /* The most bytes that a call takes from its stream at once. Jobs are admitted by it, and
     * check-primitives holds it to real use. */
    size_t (*scratch)(const FvCall *call);
} FvPrimitives;

/* A module and the daemon come from one build; this catches a stale one. */
#define FV_BACKEND_ABI \
    ((uint32_t)(2u << 24 | (sizeof(FvBackend) + sizeof(FvPrimitives)) << 12 | sizeof(FvMap) % 4096))

/* What a loadable back end exports, under this name. */
typedef const FvBackend *FvBackendEntry(void);
#define FV_BACKEND_ENTRY "fv_backend_entry"

FV_END_C
