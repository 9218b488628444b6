/* Links chains by their names, and finds the order in which they run. */
#include "ops/pipeline/chains.h"
#include "ops/pipeline/names.h"

#include <stdlib.h>
#include <string.h>

bool fv_blame_chain(const char *name, FvError *error)
{
    if (*name)
        fv_blame_location(error, "In \"%s\"", name);
    return false;
}

/* ---- Linking ---- */

static bool add_slot(FvPlan *plan, const char *name, FvError *error)
{
    FvSlot *slot = &plan->slots[plan->slot_count++];
    slot->name = strdup(name);
    return slot->name || fv_out_of_memory(error);
}

/* Notes that the chain `user` takes what has this name. */
static bool use(FvPlan *plan, int user, const char *name, int *slot, FvError *error)
{
    *slot = 0;
    while (*slot < plan->slot_count &&
           (*slot == user || strcmp(plan->slots[*slot].name, name) != 0))
        ++*slot;
    plan->slots[*slot].uses++;
    return *slot < plan->slot_count || add_slot(plan, name, error);
}

static bool link_chain(FvPlan *plan, int index, const FvChain *given, FvError *error)
{
    FvSlot *chain = &plan->slots[index];
    chain->output = given->is_output ? plan->output_count++ : -1;
    if (!chain->steps)
        chain->steps = calloc(1, sizeof *chain->steps);
    chain->parts = chain->steps ? calloc(chain->steps->part_count + 1, sizeof(int)) : NULL;
    if (!chain->parts)
        return fv_out_of_memory(error);
    for (int i = 0; i < chain->steps->part_count; i++) {
        if (!use(plan, index, chain->steps->parts[i], &chain->parts[i], error))
            return false;
        plan->slots[chain->parts[i]].is_argument = true;
    }
    return use(plan, index, given->from ? given->from : FV_IMAGE_PART, &chain->from, error);
}

static bool link_chains(FvPlan *plan, const FvChain *chains, FvError *error)
{
    for (int i = 0; i <= plan->chain_count; i++)
        if (!add_slot(plan, i < plan->chain_count ? chains[i].name : FV_IMAGE_PART, error))
            return false;
    for (int i = 0; i < plan->chain_count; i++)
        if (!link_chain(plan, i, &chains[i], error))
            return false;
    return true;
}

/* ---- Ordering ---- */

typedef struct {
    FvPlan *plan;
    enum { UNSEEN, WAITING, PLACED } state[FV_MAX_CHAINS];
    int placed;
    FvError *error;
} Sorter;

/* Sorts in what the chain needs, and then the chain. Its `from` comes last, being the one thing
 * that it needs at once. The depth is at most FV_MAX_CHAINS. */
static bool visit(Sorter *sorter, int slot, int user) // NOLINT(misc-no-recursion)
{
    FvPlan *plan = sorter->plan;
    if (slot >= plan->chain_count || sorter->state[slot] == PLACED)
        return true;
    FvSlot *chain = &plan->slots[slot];
    if (sorter->state[slot] == WAITING)
        return fv_fail(sorter->error, FV_BAD_REQUEST,
                       "\"%s\" and \"%s\" each need the other's result. Let one of them start from "
                       "something else.",
                       chain->name, plan->slots[user].name);
    sorter->state[slot] = WAITING;
    for (int i = 0; i <= chain->steps->part_count; i++)
        if (!visit(sorter, i < chain->steps->part_count ? chain->parts[i] : chain->from, slot))
            return false;
    sorter->state[slot] = PLACED;
    plan->order[sorter->placed++] = slot;
    chain->first_step = plan->step_count;
    plan->step_count += chain->steps->length;
    return true;
}

/* A result that nothing takes is nearly always a forgotten `from` or a misspelled name. */
static bool refuse_unused(const FvPlan *plan, const char *name, FvError *error)
{
    FvNames names = {.typed = name};
    for (int i = plan->chain_count + 1; i < plan->slot_count; i++)
        fv_names_offer(&names, plan->slots[i].name);
    if (fv_names_has_guess(&names))
        return fv_fail(error, FV_BAD_REQUEST,
                       "No output needs the result \"%s\". Is \"%.60s\" a slip for it?", name,
                       names.nearest);
    return fv_fail(error, FV_BAD_REQUEST,
                   "No output needs the result \"%s\". Give one \"from\": \"%s\", move it to "
                   "\"outputs\", or leave it out.",
                   name, name);
}

static bool sort_chains(FvPlan *plan, FvError *error)
{
    Sorter sorter = {.plan = plan, .error = error};
    for (int i = 0; i < plan->chain_count; i++)
        if (plan->slots[i].output >= 0 && !visit(&sorter, i, i))
            return false;
    for (int i = plan->chain_count - 1; i >= 0; i--)
        if (sorter.state[i] != PLACED)
            return refuse_unused(plan, plan->slots[i].name, error);
    return true;
}

FvPlan *fv_plan_create(const FvChain *chains, int count, FvError *error)
{
    size_t most_slots = 1;
    for (int i = 0; i < count; i++)
        most_slots += 2 + (chains[i].steps ? chains[i].steps->part_count : 0);
    FvPlan *plan = calloc(1, sizeof *plan + most_slots * sizeof(FvSlot));
    if (!plan) {
        for (int i = 0; i < count; i++)
            fv_pipeline_free(chains[i].steps);
        fv_out_of_memory(error);
        return NULL;
    }
    plan->chain_count = count;
    for (int i = 0; i < count; i++)
        plan->slots[i].steps = chains[i].steps;
    if (link_chains(plan, chains, error) && sort_chains(plan, error))
        return plan;
    fv_plan_free(plan);
    return NULL;
}

void fv_plan_free(FvPlan *plan)
{
    for (int i = 0; plan && i < FV_MAX(plan->slot_count, plan->chain_count); i++) {
        free(plan->slots[i].name);
        free(plan->slots[i].parts);
        fv_pipeline_free(plan->slots[i].steps);
    }
    free(plan);
}

/* ---- What others ask ---- */

int fv_plan_part_count(const FvPlan *plan)
{
    return plan->slot_count - plan->chain_count;
}

const char *fv_plan_part_name(const FvPlan *plan, int part)
{
    return plan->slots[plan->chain_count + part].name;
}

int fv_plan_step_count(const FvPlan *plan)
{
    return plan->step_count;
}

const FvOpDef *fv_plan_op(const FvPlan *plan, int step)
{
    const FvSlot *chain = plan->slots;
    while (step < chain->first_step || step >= chain->first_step + chain->steps->length)
        chain++;
    return chain->steps->steps[step - chain->first_step].op;
}

int fv_plan_output_count(const FvPlan *plan)
{
    return plan->output_count;
}

FvLineage fv_plan_lineage(const FvPlan *plan, int output)
{
    int last = 0;
    while (plan->slots[last].output != output)
        last++;
    FvLineage lineage = {.name = plan->slots[last].name};
    for (int slot = last; slot < plan->chain_count; slot = plan->slots[slot].from) {
        lineage.length += plan->slots[slot].steps->length;
        lineage.part = plan->slots[slot].from - plan->chain_count;
    }
    int *step = lineage.steps + lineage.length;
    for (int slot = last; slot < plan->chain_count; slot = plan->slots[slot].from)
        for (int i = plan->slots[slot].steps->length; i-- > 0;)
            *--step = plan->slots[slot].first_step + i;
    return lineage;
}

static bool uses_slot(const FvSlot *chain, const FvStep *step, int slot)
{
    for (int i = 0; i < step->op->param_count; i++)
        if (step->op->params[i].type == FV_PARAM_IMAGE && chain->parts[step->part_of[i]] == slot)
            return true;
    return false;
}

double fv_plan_overlay_share(const FvPlan *plan, int part)
{
    int slot = plan->chain_count + part;
    double largest = 0;
    for (const FvSlot *chain = plan->slots; chain < plan->slots + plan->chain_count; chain++) {
        if (chain->from == slot)
            return 0;
        for (int i = 0; i < chain->steps->length; i++) {
            const FvStep *step = &chain->steps->steps[i];
            if (!uses_slot(chain, step, slot))
                continue;
            double share = step->op->overlay_share ? step->op->overlay_share(step->args) : 0;
            if (share == 0)
                return 0;
            largest = fmax(largest, share);
        }
    }
    return largest;
}

FvResampling fv_plan_resampling(const FvPlan *plan, FvImage input)
{
    const FvSlot *image = &plan->slots[plan->chain_count];
    FvResampling finest = {INFINITY, INFINITY};
    for (int i = 0; i < plan->chain_count; i++) {
        if (plan->slots[i].from != plan->chain_count)
            continue;
        FvResampling its = fv_pipeline_resampling(plan->slots[i].steps, input);
        finest = (FvResampling){fmin(finest.x, its.x), fmin(finest.y, its.y)};
    }
    return image->is_argument || isinf(finest.x) ? (FvResampling){0} : finest;
}
