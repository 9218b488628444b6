/* Runs a plan. An image is held once for each chain that will take it, and each lets go when it has
 * read it for the last time. The holds are on memory, so a crop keeps the image that it views. */
#include "ops/pipeline/chains.h"

#include "core/arena.h"
#include "ops/common/images.h"
#include "ops/common/range.h"
#include "ops/pipeline/digits.h"
#include "ops/pipeline/names.h"
#include "ops/pipeline/steps.h"

#include <stdio.h>

typedef struct {
    const FvPlan *plan;
    const FvPlanRun *run;
    FvExec *x;
    FvDescribedImage *values;    /* one for each slot */
    FvDescribedImage *arguments; /* room for any chain's parts */
    double *dpr_shares;          /* one for each chain */
} Runner;

static void refuse_missing_start(const FvPlan *plan, const char *name, FvError *error)
{
    FvNames names = {.typed = name};
    for (int i = 0; i <= plan->chain_count; i++)
        fv_names_offer(&names, plan->slots[i].name);
    char guess[96] = "";
    if (fv_names_has_guess(&names))
        snprintf(guess, sizeof guess, " Did you mean \"%s\"?", names.nearest);
    fv_fail_parameter(error, FV_BAD_REQUEST, "from",
                      "\"%.60s\" is neither a result nor a part of the request.%s Define it in "
                      "\"results\", or send it as in curl -F %.60s=@FILE.",
                      name, guess, name);
}

static void deliver(const Runner *runner, const FvSlot *chain, const FvPipeline *steps, FvRun *run)
{
    FvExec *x = runner->x;
    run->delivery = runner->run->deliveries[chain->output];
    FvImage result = fv_pipeline_run(steps, x, run);
    if (fv_failed(x->error))
        return;
    FvScope scope = fv_scope(x);
    runner->run->take(runner->run->owner, x, chain->output, result);
    fv_scope_end(x, scope);
    fv_release(x, result, (FvImage){0});
}

/* What a float file holds takes a pass to tell. It matters to an output of integers, to a step that
 * needs white, and beside counts. */
static bool meaning_matters(const FvPlan *plan, const FvPlanRun *run)
{
    bool matters = false;
    for (int i = 0; i < fv_plan_output_count(plan); i++)
        matters |= run->deliveries[i].type != FV_F32;
    for (int i = 0; i < plan->step_count; i++)
        matters |= fv_plan_op(plan, i)->needs_white;
    for (int i = 0; i < plan->slot_count - plan->chain_count; i++)
        matters |= run->parts[i].description.wants_counts;
    return matters;
}

static void settle_meaning(FvExec *x, FvDescribedImage *value)
{
    if (value->description.meaning != FV_UNDETERMINED || fv_is_spectrum(value->image))
        return;
    if (fv_is_quantity(x, value->image, &value->description))
        fv_describe_quantity(&value->description);
    else
        value->description.meaning = FV_INTENSITY;
}

static void settle_meanings(const Runner *runner, const FvSlot *chain)
{
    settle_meaning(runner->x, &runner->values[chain->from]);
    for (int i = 0; i < chain->steps->length; i++) {
        const FvStep *step = &chain->steps->steps[i];
        for (int k = 0; k < step->op->param_count; k++)
            if (fv_lends_values(&step->op->params[k]))
                settle_meaning(runner->x, &runner->values[chain->parts[step->part_of[k]]]);
    }
}

static void run_chain(const Runner *runner, int slot)
{
    static const FvPipeline no_steps;
    const FvPlan *plan = runner->plan;
    const FvSlot *chain = &plan->slots[slot];
    FvExec *x = runner->x;
    FvDescribedImage start = runner->values[chain->from];
    if (!fv_given(start.image)) {
        refuse_missing_start(plan, plan->slots[chain->from].name, x->error);
        return;
    }
    for (int i = 0; i < chain->steps->part_count; i++)
        runner->arguments[i] = runner->values[chain->parts[i]];
    runner->dpr_shares[slot] =
        chain->from < plan->chain_count ? runner->dpr_shares[chain->from] : 0;
    FvRun run = {
        .input = start,
        .reduction = chain->from == plan->chain_count ? runner->run->reduction : (FvReduction){0},
        .parts = runner->arguments,
        .is_intermediate = chain->uses > 0,
        .alpha = chain->is_argument ? FV_WANTS_STRAIGHT : FV_WANTS_EITHER,
        .first_step = chain->first_step,
        .marks = runner->run->marks ? runner->run->marks + chain->first_step : NULL,
        .typesetter = runner->run->typesetter,
        .dpr_share = &runner->dpr_shares[slot],
    };
    if (!run.is_intermediate) {
        deliver(runner, chain, chain->steps, &run);
        return;
    }
    FvImage result = fv_pipeline_run(chain->steps, x, &run);
    runner->values[slot] = (FvDescribedImage){result, x->description};
    fv_ref(x, result, chain->uses + (chain->output >= 0));
    if (chain->output >= 0)
        deliver(runner, chain, &no_steps, &(FvRun){.input = runner->values[slot]});
}

void fv_plan_run(const FvPlan *plan, FvExec *x, const FvPlanRun *run)
{
    double dpr_shares[FV_MAX_CHAINS] = {0};
    Runner runner = {plan,
                     run,
                     x,
                     fv_host_scratch(x, plan->slot_count * sizeof *runner.values),
                     fv_host_scratch(x, plan->slot_count * sizeof *runner.arguments),
                     dpr_shares};
    if (!runner.values || !runner.arguments)
        return;
    for (int slot = plan->chain_count; slot < plan->slot_count; slot++) {
        runner.values[slot] = run->parts[slot - plan->chain_count];
        fv_measure_digits(x, &runner.values[slot]);
        FvImage part = runner.values[slot].image;
        fv_ref(x, part, plan->slots[slot].uses);
        fv_release(x, part, (FvImage){0});
    }
    x->step_count = plan->step_count;
    bool settles = meaning_matters(plan, run);
    for (int i = 0; i < plan->chain_count && !fv_failed(x->error); i++) {
        if (settles)
            settle_meanings(&runner, &plan->slots[plan->order[i]]);
        run_chain(&runner, plan->order[i]);
        fv_blame_chain(plan->slots[plan->order[i]].name, x->error);
    }
}
