/* The option dpr. Lengths before the first resize are in the original's pixels, and stay. */
#include "ops/pipeline/lengths.h"

#include "ops/pipeline/chains.h"

/* The field, if it holds a length. */
static int *length_at(const FvParam *param, void *args)
{
    int *length = fv_field(args, param);
    return param->role == FV_LENGTH && fv_given(*length) ? length : NULL;
}

/* Returns whether there were any. */
static bool multiply_lengths(const FvOpDef *op, void *args, double ratio)
{
    bool has_any = false;
    for (int i = 0; i < op->param_count; i++) {
        const FvParam *param = &op->params[i];
        int *length = length_at(param, args);
        has_any |= length != NULL;
        if (length)
            *length = (int)FV_CLAMP(round(*length * ratio), param->min, param->max);
    }
    return has_any;
}

/* Returns whether the steps after it are scaled. */
static bool scale_step(FvStep *step, double ratio, bool is_scaled)
{
    if ((is_scaled || step->op->refused_growth) && multiply_lengths(step->op, step->args, ratio))
        step->dpr = ratio;
    return is_scaled || step->dpr > 0;
}

bool fv_plan_scale_lengths(FvPlan *plan, double ratio, FvError *error)
{
    bool is_scaled[FV_MAX_CHAINS] = {0}, is_any_scaled = false;
    for (const int *slot = plan->order; slot < plan->order + plan->chain_count; slot++) {
        const FvSlot *chain = &plan->slots[*slot];
        is_scaled[*slot] = chain->from < plan->chain_count && is_scaled[chain->from];
        for (int i = 0; i < chain->steps->length; i++)
            is_scaled[*slot] = scale_step(&chain->steps->steps[i], ratio, is_scaled[*slot]);
        is_any_scaled |= is_scaled[*slot];
    }
    return is_any_scaled ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "dpr",
                             "dpr multiplies the width and height of a resize, and the steps have "
                             "none. Add one, as in resize:width=400, or leave dpr out.");
}

void fv_limit_lengths(const FvExec *x, const FvStep *step, FvImage in, void *args, double *share)
{
    if (step->dpr == 0)
        return;
    if (*share == 0) {
        bool has_enough = step->dpr < 1 || x->reduction.factor > 1 || x->reduction.is_redrawn;
        *share = has_enough ? 1 : 1 / FV_CLAMP(step->op->refused_growth(in, args), 1, step->dpr);
    }
    multiply_lengths(step->op, args, *share);
    /* Half a pixel of the layout, and each of a start, a length and a side rounded twice. */
    if (step->op->absorb_rounding)
        step->op->absorb_rounding(in, args, (int)(step->dpr / 2) + 3);
}
