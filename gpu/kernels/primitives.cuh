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
void gpu_extremes(FvStream *s, FvImage dst, FvImage src);
void gpu_histogram(FvStream *s, FvImage dst, FvImage src, double low, double high);
void gpu_label(FvStream *s, FvImage dst, FvImage count, FvImage src, bool diagonals);
void gpu_pieces(FvStream *s, FvImage dst, FvImage count, FvImage labels, int least_area);
void gpu_nearest_center(FvStream *s, FvImage dst, FvImage features, FvImage centers, FvCells cells);
void gpu_tally(FvStream *s, FvImage dst, FvImage labels, FvImage values, double unit);
void gpu_scan(FvStream *s, FvImage dst, FvImage src);
void gpu_compact(FvStream *s, FvImage dst, FvImage count, FvImage mask, FvImage values);
void gpu_prominence(FvStream *s, FvImage dst, FvImage src);
void gpu_cell_histograms(FvStream *s, FvImage dst, FvImage src, FvCellGrid cells);
void gpu_cell_lookup(FvStream *s, FvImage dst, FvImage src, FvImage tables, FvCellGrid cells);
void gpu_lookup(FvStream *s, FvImage dst, FvImage src, FvImage table, FvDomain domain);
void gpu_warp(FvStream *s, FvImage dst, FvImage src, const FvWarp *warp);
void gpu_bilateral(FvStream *s, FvImage dst, FvImage src, FvBilateral window);
void gpu_nonlocal(FvStream *s, FvImage dst, FvImage src, FvNonlocal window);
void gpu_distance(FvStream *s, FvImage dst, FvImage src);
void gpu_disk(FvStream *s, FvImage dst, FvImage src, int radius, bool greatest, FvBorder border);
void gpu_reconstruct(FvStream *s, FvImage dst, FvImage seed, FvImage bound, bool dilates,
                     bool diagonals);
void gpu_watershed(FvStream *s, FvImage dst, FvImage ground, FvImage markers, bool diagonals);
void gpu_thin(FvStream *s, FvImage dst, FvImage src, int rounds);
void gpu_outline(FvStream *s, FvImage polygons, FvImage points, FvImage counts,
                 const FvOutlining *job);
void gpu_project(FvStream *s, FvImage dst, FvImage places, FvFan fan);
void gpu_relax(FvStream *s, FvImage dst, FvImage src, FvImage places, FvRelaxation step);
void gpu_rfft(FvStream *s, FvImage spectrum, FvImage src);
void gpu_irfft(FvStream *s, FvImage dst, FvImage spectrum);
void gpu_filter_spectrum(FvStream *s, FvImage dst, FvImage src, FvImage filter, bool conjugate,
                         float scale);
void gpu_fourier_filter(FvStream *s, FvImage dst, FvImage src, FvImage spectrum, FvImage filter,
                        bool conjugate, float scale);
void gpu_dft_rows(FvStream *s, FvImage dst, FvImage src);
void gpu_dft(FvStream *s, FvImage dst, FvImage src, bool inverse, float scale);
