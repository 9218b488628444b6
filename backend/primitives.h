/* The primitives as operations call them. The headers in backend/families say what each computes
 * and accepts; here they are counted, paced, and skipped in a dry run or after a failure. Each
 * returns its dst. One that takes none makes its own small table, and returns that.
 *
 * fv_map, fv_lookup, fv_copy, fv_extend, fv_moments and fv_histogram take volumes too. To the rest,
 * give one plane at a time, unless they say otherwise. */
#pragma once

#include "backend/backend.h"
#include "backend/fft_lengths.h"
#include "backend/readback.h"
#include "core/arena.h"
#include "core/map/program.h"

FV_BEGIN_C

/* ---- families/pointwise.h ---- */
/* Computes the first dst.channels values of `pixel` into dst, and returns dst. A program can run
 * many times. dst may be an input too, if each channel of it is read only for its own new value,
 * and at no neighbor. */
FvImage fv_map(FvProgram *p, FvImage dst, FvPixel pixel);
FvImage fv_map_value(FvProgram *p, FvImage dst, FvValue value); /* into every channel */
FvImage fv_clahe_lookup(FvExec *x, FvImage dst, FvImage src, FvImage tables, FvClaheGrid cells);
/* One channel of src or of the table serves for all of dst's. */
FvImage fv_lookup(FvExec *x, FvImage dst, FvImage src, FvImage table, FvDomain domain);
FvImage fv_clahe_histograms(FvExec *x, FvImage src, FvClaheGrid cells, int bins);

/* ---- families/geometry.h ---- */
FvImage fv_copy(FvExec *x, FvImage dst, FvImage src);
FvImage fv_extend(FvExec *x, FvImage dst, FvImage src, int left, int top, FvBorder border);
FvImage fv_resample(FvExec *x, FvImage dst, FvImage src, FvSampling along_x, FvSampling along_y);
FvImage fv_warp(FvExec *x, FvImage dst, FvImage src, const FvWarp *warp);

/* ---- families/filters.h ---- */
FvImage fv_separable(FvExec *x, FvImage dst, FvImage src, FvTaps along_x, FvTaps along_y,
                     FvBorder border);
FvImage fv_box(FvExec *x, FvImage dst, FvImage src, int radius_x, int radius_y, FvBorder border);
FvImage fv_correlate(FvExec *x, FvImage dst, FvImage src, FvImage kernel, int origin_x,
                     int origin_y, FvBorder border);
FvImage fv_rank(FvExec *x, FvImage dst, FvImage src, int radius_x, int radius_y, int rank,
                FvBorder border);
FvImage fv_bilateral(FvExec *x, FvImage dst, FvImage src, FvBilateral window);
FvImage fv_nlmeans(FvExec *x, FvImage dst, FvImage src, FvNlmeans window);
FvImage fv_ridges(FvExec *x, FvImage dst, FvImage src, float low, float high);
FvImage fv_biharmonic_step(FvExec *x, FvImage dst, FvImage src, FvImage points,
                           FvBiharmonicStep step);

/* ---- families/morphology.h ---- */
FvImage fv_distance(FvExec *x, FvImage dst, FvImage src);
FvImage fv_lower_envelope(FvExec *x, FvImage image, double step);
FvImage fv_disk_morphology(FvExec *x, FvImage dst, FvImage src, int radius, bool greatest,
                           FvBorder border);
/* Takes each of dst's channels in turn; one channel of an input serves for all. */
FvImage fv_reconstruct(FvExec *x, FvImage dst, FvImage seed, FvImage bound, bool dilates,
                       bool diagonals);
FvImage fv_thin(FvExec *x, FvImage dst, FvImage src, int rounds);

/* ---- families/regions.h ---- */
FvImage fv_label(FvExec *x, FvImage dst, FvImage count, FvImage src, bool diagonals);
FvImage fv_marked_components(FvExec *x, FvImage dst, FvImage mask, FvImage marks, bool diagonals);
FvImage fv_enforce_connectivity(FvExec *x, FvImage dst, FvImage count, FvImage labels,
                                int least_area);
FvImage fv_slic_assign(FvExec *x, FvImage dst, FvImage features, FvImage centers, FvSlicGrid cells);
FvImage fv_region_stats(FvExec *x, FvImage dst, FvImage labels, FvImage values, double unit);
FvImage fv_watershed(FvExec *x, FvImage dst, FvImage ground, FvImage markers, bool diagonals);
FvImage fv_trace_contours(FvExec *x, FvImage polygons, FvImage points, const FvContours *job);

/* ---- families/measures.h ---- */
FvImage fv_prefix_sum(FvExec *x, FvImage dst, FvImage src);
FvImage fv_prefix_sum_down(FvExec *x, FvImage dst, FvImage src);
FvImage fv_compact(FvExec *x, FvImage dst, FvImage count, FvImage mask, FvImage values);
FvImage fv_prominence(FvExec *x, FvImage dst, FvImage src);
FvImage fv_hough(FvExec *x, FvImage dst, FvImage points, FvHoughAngles angles);
FvImage fv_moments(FvExec *x, FvImage src);
FvImage fv_min_max_loc(FvExec *x, FvImage src);
FvImage fv_histogram(FvExec *x, FvImage src, int bins, double low, double high);

/* ---- families/fourier.h ---- */
/* The shape of the spectrum that fv_rfft makes of `real`. */
FvImage fv_half_spectrum(FvImage real);
FvImage fv_rfft(FvExec *x, FvImage spectrum, FvImage src);
FvImage fv_irfft(FvExec *x, FvImage dst, FvImage spectrum);
FvImage fv_filter_spectrum(FvExec *x, FvImage dst, FvImage src, FvImage filter, bool conjugate,
                           double scale);
FvImage fv_fourier_filter(FvExec *x, FvImage dst, FvImage src, FvImage spectrum, FvImage filter,
                          bool conjugate, double scale);
FvImage fv_dft(FvExec *x, FvImage dst, FvImage src, bool inverse, double scale);
FvImage fv_dft_rows(FvExec *x, FvImage dst, FvImage src);

FV_END_C
