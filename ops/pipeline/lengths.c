/* The option dpr. Lengths before the first resize are in the original's pixels, and stay. */
#include "ops/pipeline/chains.h"

/* The field, if it holds a length. */
static int *length_at(const FvStep *step, int index)
{
    const FvParam *param = &step->op->params[index];
    int *length = fv_field(step->args, param);
    return param->role == FV_LENGTH && fv_given(*length) ? length : NULL;
}

/* Returns whether the steps after it are scaled. */
static bool scale_step(const FvStep *step, double ratio, bool is_scaled)
{
    for (int i = 0; i < step->op->param_count; i++) {
        const FvParam *param = &step->op->params[i];
        int *length = length_at(step, i);
        is_scaled |= length && step->op->sets_size;
        if (length && is_scaled)
            *length = (int)FV_CLAMP(round(*length * ratio), param->min, param->max);
    }
    return is_scaled;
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
