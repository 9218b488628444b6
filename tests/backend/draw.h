/* Random choices for a case. Each depends only on the seed, the primitive and the case's index. */
#pragma once

#include "tests/backend/case.h"
#include "tests/backend/samples.h"

uint64_t draw_bits(Case *c);
int draw_int(Case *c, int low, int high); /* both ends included */
double draw_real(Case *c, double low, double high);
bool one_in(Case *c, int n);
#define DRAW_FROM(c, array) ((array)[draw_int(c, 0, FV_COUNT(array) - 1)])

/* Cases take these in turn, so that the forms that have fast paths meet every parameter. */
typedef enum {
    PLAIN_BYTES, /* gapless interleaved U8 of 1 to 4 channels, to the same */
    PLAIN_STEP,  /* planar floats or interleaved integers, as a step of a pipeline has them */
    ANY_FORM,
    FORM_COUNT
} Form;

Form form_of(const Case *c);
/* Counts through 0..count - 1 over the cases of each form. */
int sweep(const Case *c, int count);
bool is_large(const Case *c);

/* The shapes and layouts of a primitive's two sides, at first of one size. */
typedef struct {
    FvImage src, dst;
    Layout src_layout, dst_layout;
} Sides;

/* `cost` is the work for each sample, in multiply-adds; a costly case gets a smaller image. */
Sides draw_sides(Case *c, double cost);
/* Now and then gives dst another size, up to `reach` from src's. */
void draw_other_size(Case *c, Sides *sides, int reach_x, int reach_y);
/* 1 half the time. Rounds the sides' height up to a multiple, for as_volume. */
int draw_depth(Case *c, Sides *sides);
/* A view's rows, cut into so many planes. */
FvImage as_volume(FvImage view, int depth);
FvBorder draw_border(Case *c);

/* Noise lies within these, as the primitives read it. */
double noise_low(FvType type);
double noise_high(FvType type);

void fill_noise(Case *c, FvImage view);
void fill_bits(Case *c, FvImage view);
/* Leaves a few distinct values, in runs: ties for a rank, and contention for a histogram. */
void fill_runs(Case *c, FvImage view);
/* Makes about one in `n` samples of a float view NaN or infinite. */
void sprinkle_non_finite(Case *c, FvImage view, int n);
