/* Pointwise and small-stencil arithmetic, written as expressions and run as one pass over memory:
 *
 *     FvProgram *p = fv_program(x);
 *     FvPixel pixel = fv_load(p, in);
 *     for (int c = 0; c < fv_color_count(in); c++)
 *         pixel.at[c] = fv_sub(p, fv_const(p, 1), pixel.at[c]);
 *     return fv_map(p, fv_result(x, in), pixel);
 *
 * Equal expressions are computed once and unused ones never. */
#pragma once

#include "core/exec.h"
#include "core/map/map.h"
#include "core/sample.h"

FV_BEGIN_C

typedef struct FvProgram FvProgram;

/* One float for each pixel. */
typedef struct {
    int node;
} FvValue;

/* An image that is not computed yet: its shape, and a value for each channel. */
typedef struct {
    FvImage shape;
    FvValue at[FV_MAX_CHANNELS];
} FvPixel;

/* Lives until the scope ends. If it cannot be had the job has failed, and it is safe to use. */
FvProgram *fv_program(FvExec *x);
FvExec *fv_program_exec(FvProgram *p);
/* True once the program is so long that a caller who can should run it and begin another. */
bool fv_program_is_long(const FvProgram *p);

/* An image that is loaded has the output's size, or length 1 on an axis that it repeats along. It
 * is of any type but complex, and stays unchanged until fv_map. |dx| and |dy| are under 128. */
FvPixel fv_load(FvProgram *p, FvImage image);
FvValue fv_sample(FvProgram *p, FvImage image, int channel);
FvValue fv_neighbor(FvProgram *p, FvImage image, int channel, int dx, int dy, FvBorder border);
/* The entry at the whole part of `index` in one planar row of F32. An index beyond the row takes
 * the nearer end, and NaN the first entry. */
FvValue fv_fetch(FvProgram *p, FvImage table, int channel, FvValue index);
FvValue fv_const(FvProgram *p, double value);
FvValue fv_column(FvProgram *p);
FvValue fv_row(FvProgram *p);

FvValue fv_add(FvProgram *p, FvValue a, FvValue b);
FvValue fv_sub(FvProgram *p, FvValue a, FvValue b);
FvValue fv_mul(FvProgram *p, FvValue a, FvValue b);
FvValue fv_div(FvProgram *p, FvValue a, FvValue b);
FvValue fv_mul_add(FvProgram *p, FvValue a, FvValue b, FvValue addend);
FvValue fv_scale(FvProgram *p, FvValue a, double factor);
FvValue fv_min(FvProgram *p, FvValue a, FvValue b); /* b where either is NaN */
FvValue fv_max(FvProgram *p, FvValue a, FvValue b);
FvValue fv_greater(FvProgram *p, FvValue a, FvValue b); /* 1 or 0 */
FvValue fv_bit_and(FvProgram *p, FvValue a, FvValue b); /* of their whole parts */
FvValue fv_select(FvProgram *p, FvValue condition, FvValue if_nonzero, FvValue if_zero);
FvValue fv_abs(FvProgram *p, FvValue a);
FvValue fv_floor(FvProgram *p, FvValue a);
FvValue fv_sqrt(FvProgram *p, FvValue a);
FvValue fv_log(FvProgram *p, FvValue a);
FvValue fv_exp(FvProgram *p, FvValue a);
FvValue fv_pow(FvProgram *p, FvValue a, FvValue b);
FvValue fv_cos(FvProgram *p, FvValue a);
FvValue fv_half(FvProgram *p, FvValue a); /* stored as U16, it gives the bits of a float16 */

/* Compiles dst.channels values for fv_map in backend/primitives.h. False, with the job failed,
 * where it is past FvMap's limits. */
bool fv_program_compile(FvProgram *p, FvImage dst, const FvValue *values, FvMap *map);

FV_END_C
