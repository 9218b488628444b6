#include "ops/pipeline/digits.h"

#include "ops/common/labels.h"
#include "ops/common/range.h"

/* Of the long numbers: with more that equal their right neighbor, they are no noisy counts. */
#define RUN_SHARE 0.1

static bool has_runs(FvExec *x, FvImage image)
{
    if (image.width < 2)
        return false;
    FvScope scope = fv_scope(x);
    FvImage left = fv_window(fv_channel(image, 0), 0, 0, image.width - 1, image.height);
    FvImage right = fv_window(fv_channel(image, 0), 1, 0, image.width - 1, image.height);
    FvProgram *p = fv_program(x);
    FvValue own = fv_sample(p, left, 0);
    FvValue is_long = fv_greater(p, fv_abs(p, own), fv_const(p, FV_HIGHEST_FLOAT_LABEL - 1));
    FvValue vote = fv_select(p, fv_sub(p, own, fv_sample(p, right, 0)), fv_const(p, -RUN_SHARE),
                             fv_const(p, 1 - RUN_SHARE));
    const double *votes =
        fv_read(x, fv_moments(x, fv_map_value(p, fv_floats(x, left), fv_mul(p, is_long, vote))));
    bool are_many = votes && votes[FV_MOMENT_SUM] > 0;
    fv_scope_end(x, scope);
    return are_many;
}

void fv_measure_digits(FvExec *x, FvDescribedImage *part)
{
    FvDigits *digits = &part->description.digits;
    if (*digits != FV_DIGITS_UNMEASURED)
        return;
    FvRange range = fv_range(x, part->image);
    /* As a float, 2^24 + 1 has become 2^24. A dry run's NaN goes the costliest way. */
    if (fmax(range.high, -range.low) < FV_HIGHEST_FLOAT_LABEL)
        *digits = FV_DIGITS_KEPT;
    else if (part->image.type == FV_I32)
        *digits = FV_DIGITS_LONG;
    else
        *digits = has_runs(x, part->image) ? FV_DIGITS_CHANGED : FV_DIGITS_ROUNDED;
}

void fv_follow_digits(FvFlow *flow, const FvOpDef *op)
{
    FvDigits *digits = &flow->x->description.digits;
    bool is_int32 = flow->image.type == FV_I32 && !flow->program;
    bool only_moves = op->scale == FV_WANTS_ANY_SCALE && !op->weighs_colors;
    if ((*digits == FV_DIGITS_LONG && !is_int32) || (*digits == FV_DIGITS_CHANGED && !only_moves))
        *digits = FV_DIGITS_ROUNDED;
    else if (*digits == FV_DIGITS_LONG && op->gives == FV_GIVES_IMAGE)
        *digits = FV_DIGITS_KEPT; /* new labels */
}

void fv_check_digits(FvExec *x)
{
    if (x->description.digits == FV_DIGITS_CHANGED)
        fv_fail(x->error, FV_UNUSABLE,
                "The file has labels or other runs of whole numbers past %d, and the reply's "
                "floats would change them. Send one channel of int32, which keeps them, or end "
                "with add:value=0 to have them rounded.",
                FV_HIGHEST_FLOAT_LABEL);
}
