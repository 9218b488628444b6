/* Each of these makes up one case of its primitive, runs it and judges it. */
#pragma once

#include "tests/backend/draw.h"

void check_map(Case *c);
/* The second run is on a device that compiles every map, and must give the first one's bits. */
void check_compiled_map(Case *c);

void check_extend(Case *c);
void check_resample(Case *c);

void check_separable(Case *c);
void check_box(Case *c);
void check_correlate(Case *c);

void check_rank(Case *c);

void check_moments(Case *c);
void check_min_max_loc(Case *c);
void check_histogram(Case *c);

void check_label(Case *c);
void check_marked_components(Case *c);
void check_enforce_connectivity(Case *c);
void check_slic_assign(Case *c);
void check_region_stats(Case *c);
void check_distance(Case *c);
void check_lower_envelope(Case *c);

void check_disk_morphology(Case *c);
void check_reconstruct(Case *c);
void check_watershed(Case *c);
void check_thin(Case *c);
void check_trace_contours(Case *c);
void check_hough(Case *c);
void check_ridges(Case *c);
void check_biharmonic_step(Case *c);

void check_prefix_sum(Case *c);
void check_compact(Case *c);
void check_prominence(Case *c);

void check_clahe_histograms(Case *c);
void check_clahe_lookup(Case *c);

void check_lookup(Case *c);
void check_warp(Case *c);

void check_bilateral(Case *c);
void check_nlmeans(Case *c);

void check_rfft(Case *c);
void check_irfft(Case *c);
void check_filter_spectrum(Case *c);
void check_fourier_filter(Case *c);
void check_dft(Case *c);
void check_dft_rows(Case *c);
