/* Contrast-limited adaptive histogram equalization, with OpenCV's grid and its way of sharing out
 * what is clipped. A color image's value (of HSV) is equalized, as in scikit-image. */
#include "ops/common/pixel.h"
#include "ops/common/range.h"
#include "ops/common/table.h"
#include "ops/op.h"

typedef struct {
    double clip;
    int tiles, bins;
} Clahe;

static const FvParam params[] = {
    FV_REAL(Clahe, clip, 2, 0.01, FV_MAX_CLAHE_BINS,
            "The most by which contrast grows: a bin's limit, as a multiple of the mean bin"),
    FV_INTEGER(Clahe, tiles, 8, 1, FV_MAX_CLAHE_CELLS, "How many tiles lie along each side"),
    FV_INTEGER(Clahe, bins, 256, 2, FV_MAX_CLAHE_BINS,
               "How many levels from 0 to 1 are told apart; normalize a dim image first"),
};

/* Unless the tiles fit both sides exactly, each side is continued past its next multiple. */
static FvClaheGrid grid_of(FvImage in, int tiles)
{
    int across = FV_MIN(tiles, in.width), down = FV_MIN(tiles, in.height);
    bool is_uneven = in.width % across || in.height % down;
    return (FvClaheGrid){in.width / across + is_uneven, in.height / down + is_uneven, across, down};
}

/* The sum of each row, as a column that a program loads for every bin. */
static FvImage last_column(FvImage sums)
{
    return fv_window(sums, sums.width - 1, 0, 1, sums.height);
}

static FvValue quotient(FvProgram *p, FvValue a, FvValue b)
{
    return fv_floor(p, fv_div(p, a, b));
}

/* Each bin gets an equal part of the excess, and what is left goes to bins at even steps. This is
 * the sum of all that up to a bin. */
static FvValue shared_out(FvProgram *p, FvValue excess, int bins)
{
    FvValue one = fv_const(p, 1), all = fv_const(p, bins), each = quotient(p, excess, all);
    FvValue left = fv_sub(p, excess, fv_mul(p, each, all));
    FvValue step = quotient(p, all, fv_clamp(p, left, 1, bins));
    FvValue extras = fv_min(p, fv_add(p, quotient(p, fv_column(p), step), one), left);
    return fv_mul_add(p, each, fv_add(p, fv_column(p), one), extras);
}

static FvImage tone_curves(FvExec *x, FvImage counts, double clip)
{
    FvImage sums = fv_workspace(x, fv_retyped(counts, FV_F32)), curves = fv_workspace(x, sums);
    FvImage kept = fv_workspace(x, sums);
    FvProgram *p = fv_program(x);
    FvValue total = fv_sample(p, last_column(fv_prefix_sum(x, sums, counts)), 0);
    FvValue limit = quotient(p, fv_scale(p, total, clip), fv_const(p, counts.width));
    limit = fv_max(p, limit, fv_const(p, 1));
    fv_prefix_sum(x, kept, fv_map_value(p, kept, fv_min(p, fv_sample(p, counts, 0), limit)));

    FvValue excess = fv_sub(p, total, fv_sample(p, last_column(kept), 0));
    FvValue below = fv_add(p, fv_sample(p, kept, 0), shared_out(p, excess, counts.width));
    FvValue unchanged = fv_scale(p, fv_column(p), 1.0 / (counts.width - 1));
    return fv_map_value(p, curves, fv_select(p, total, fv_div(p, below, total), unchanged));
}

/* Pixels that are clear in `in` are not counted. */
static FvImage equalize(FvExec *x, FvImage dst, FvImage tones, FvImage in, const Clahe *a)
{
    FvScope scope = fv_scope(x);
    FvImage visible = tones;
    if (in.alpha != FV_NO_ALPHA) {
        FvProgram *p = fv_program(x);
        FvValue tone =
            fv_select(p, fv_opacity(p, fv_load(p, in)), fv_sample(p, tones, 0), fv_const(p, NAN));
        visible = fv_map_value(p, fv_floats(x, tones), tone);
    }
    FvClaheGrid cells = grid_of(in, a->tiles);
    FvImage curves = tone_curves(x, fv_clahe_histograms(x, visible, cells, a->bins), a->clip);
    fv_clahe_lookup(x, dst, tones, curves, cells);
    fv_scope_end(x, scope);
    return dst;
}

static FvImage equalize_value(FvExec *x, FvImage in, const Clahe *a)
{
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, in);
    FvValue old = fv_max(p, pixel.at[0], fv_max(p, pixel.at[1], pixel.at[2]));
    FvImage tones = fv_map_value(p, fv_new(x, fv_channel(in, 0)), old);
    FvValue value = fv_sample(p, equalize(x, fv_floats(x, tones), tones, in, a), 0);
    FvValue gain = fv_div(p, value, old), is_lit = fv_greater(p, old, fv_const(p, 0));
    for (int c = 0; c < 3; c++)
        pixel.at[c] = fv_select(p, is_lit, fv_mul(p, pixel.at[c], gain), value);
    return fv_map(p, fv_result(x, in), pixel);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    FvTones tones = fv_report_tones(x, fv_tones(x, in));
    if (tones.is_measured) {
        FvProgram *p = fv_program(x);
        in = fv_map(p, fv_floats(x, in), fv_stretch_tones(p, fv_load(p, in), tones));
    }
    if (x->description.meaning != FV_INTENSITY)
        fv_describe_image(&x->description);
    if (fv_color_count(in) == 3)
        return equalize_value(x, in, args);
    FvImage out = fv_recolored_result(x, in, fv_color_count(in));
    for (int c = 0; c < fv_color_count(in); c++)
        equalize(x, fv_channel(out, c), fv_channel(in, c), in, args);
    return out;
}

const FvOpDef fv_op_clahe = {
    .name = "clahe",
    .summary = "Raises local contrast by contrast-limited adaptive histogram equalization (CLAHE); "
               "hues stay as they are",
    FV_PARAMS(Clahe, params),
    FV_EXAMPLES("clahe", "gray/clahe:clip=4,tiles=4"),
    .needs_white = true,
    .takes = FV_TAKES_IMAGES,
    .scale = FV_WANTS_UNIT,
    .run = run,
};
