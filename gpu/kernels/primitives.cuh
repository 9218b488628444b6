/* The primitives that backend/backend.h describes, as the card runs them. */
#pragma once

#include "gpu/runtime/prelude.cuh"

void gpu_map(FvStream *s, FvImage dst, const FvMap *map);
void gpu_extend(FvStream *s, FvImage dst, FvImage src, int left, int top, FvBorder border);
void gpu_separable(FvStream *s, FvImage dst, FvImage src, FvTaps along_x, FvTaps along_y,
                   FvBorder border);
void gpu_box(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y, FvBorder border);
void gpu_correlate(FvStream *s, FvImage dst, FvImage src, FvImage kernel, int origin_x,
                   int origin_y, FvBorder border);
void gpu_rank(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y, int rank,
              FvBorder border);
void gpu_resample(FvStream *s, FvImage dst, FvImage src, FvSampling along_x, FvSampling along_y);
void gpu_moments(FvStream *s, FvImage dst, FvImage src);
void gpu_min_max_loc(FvStream *s, FvImage dst, FvImage src);
void gpu_histogram(FvStream *s, FvImage dst, FvImage src, double low, double high);
void gpu_label(FvStream *s, FvImage dst, FvImage count, FvImage src, bool diagonals);
void gpu_enforce_connectivity(FvStream *s, FvImage dst, FvImage count, FvImage labels,
                              int least_area);
void gpu_slic_assign(FvStream *s, FvImage dst, FvImage features, FvImage centers, FvSlicGrid cells);
void gpu_region_stats(FvStream *s, FvImage dst, FvImage labels, FvImage values, double unit);
void gpu_prefix_sum(FvStream *s, FvImage dst, FvImage src);
void gpu_compact(FvStream *s, FvImage dst, FvImage count, FvImage mask, FvImage values);
void gpu_prominence(FvStream *s, FvImage dst, FvImage src);
void gpu_clahe_histograms(FvStream *s, FvImage dst, FvImage src, FvClaheGrid cells);
void gpu_clahe_lookup(FvStream *s, FvImage dst, FvImage src, FvImage tables, FvClaheGrid cells);
void gpu_lookup(FvStream *s, FvImage dst, FvImage src, FvImage table, FvDomain domain);
void gpu_warp(FvStream *s, FvImage dst, FvImage src, const FvWarp *warp);
void gpu_bilateral(FvStream *s, FvImage dst, FvImage src, FvBilateral window);
void gpu_nlmeans(FvStream *s, FvImage dst, FvImage src, FvNlmeans window);
void gpu_distance(FvStream *s, FvImage dst, FvImage src);
void gpu_disk_morphology(FvStream *s, FvImage dst, FvImage src, int radius, bool greatest,
                         FvBorder border);
void gpu_reconstruct(FvStream *s, FvImage dst, FvImage seed, FvImage bound, bool dilates,
                     bool diagonals);
void gpu_watershed(FvStream *s, FvImage dst, FvImage ground, FvImage markers, bool diagonals);
void gpu_thin(FvStream *s, FvImage dst, FvImage src, int rounds);
void gpu_trace_contours(FvStream *s, FvImage polygons, FvImage points, FvImage counts,
                        const FvContours *job);
void gpu_hough(FvStream *s, FvImage dst, FvImage places, FvHoughAngles fan);
void gpu_biharmonic_step(FvStream *s, FvImage dst, FvImage src, FvImage places,
                         FvBiharmonicStep step);
void gpu_rfft(FvStream *s, FvImage spectrum, FvImage src);
void gpu_irfft(FvStream *s, FvImage dst, FvImage spectrum);
void gpu_filter_spectrum(FvStream *s, FvImage dst, FvImage src, FvImage filter, bool conjugate,
                         float scale);
void gpu_fourier_filter(FvStream *s, FvImage dst, FvImage src, FvImage spectrum, FvImage filter,
                        bool conjugate, float scale);
void gpu_dft_rows(FvStream *s, FvImage dst, FvImage src);
void gpu_dft(FvStream *s, FvImage dst, FvImage src, bool inverse, float scale);
