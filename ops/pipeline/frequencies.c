#include "ops/pipeline/frequencies.h"

const char *const fv_unit_names[] = {"cycles", "hz", NULL};

bool fv_is_in_hertz(const FvStep *step)
{
    for (int i = 0; i < step->op->param_count; i++)
        if (step->op->params[i].choices == fv_unit_names)
            return *(const int *)fv_field(step->args, &step->op->params[i]) != 0;
    return false;
}

/* The numbers that the user gave for a parameter, if it is a frequency. Defaults are in cycles. */
static FvList given_frequencies(const FvStep *step, int index)
{
    const FvParam *param = &step->op->params[index];
    const void *field = fv_field(step->args, param);
    if (param->role != FV_FREQUENCY || !step->given[index])
        return (FvList){0};
    if (param->type == FV_PARAM_LIST)
        return *(const FvList *)field;
    return (FvList){field, fv_given(*(const double *)field)};
}

bool fv_check_frequencies(const FvStep *step, double rate, FvError *error)
{
    for (int i = 0; i < step->op->param_count; i++) {
        const FvParam *param = &step->op->params[i];
        FvList given = given_frequencies(step, i);
        for (int k = 0; k < given.count; k++)
            if (given.values[k] < param->min * rate || given.values[k] > param->max * rate)
                return fv_fail_parameter(
                    error, fv_is_in_hertz(step) ? FV_UNUSABLE : FV_BAD_REQUEST, param->name,
                    "%s%s must be a number from %.10g to %.10g, not \"%.10g\". %s",
                    param->type == FV_PARAM_LIST ? "Each of " : "", param->name, param->min * rate,
                    param->max * rate, given.values[k],
                    fv_is_in_hertz(step) ? "That range, in hertz, follows from the sample rate."
                                         : "It is in cycles a sample; for hertz, add unit=hz.");
    }
    return true;
}

bool fv_bind_frequencies(FvExec *x, const FvStep *step, FvImage in, void *args)
{
    double rate = x->description.rate;
    if (!fv_is_in_hertz(step))
        return true;
    if (rate == 0)
        return fv_fail_parameter(x->error, FV_UNUSABLE, "rate",
                                 "unit=hz needs the sample rate, which this file does not give. "
                                 "Add it to the query, as in ?rate=48000.");
    if (!fv_is_signal_or_its_spectrum(in))
        return fv_fail_parameter(x->error, FV_UNUSABLE, "unit",
                                 "unit=hz is for signals, and this is %d by %d. Send an array of "
                                 "the shape (N,), or (N, C) with at most %d channels.",
                                 in.width, in.height, FV_MAX_CHANNELS);
    if (!fv_check_frequencies(step, rate, x->error))
        return false;
    for (int i = 0; i < step->op->param_count; i++) {
        FvList given = given_frequencies(step, i);
        void *field = fv_field(args, &step->op->params[i]);
        double *cycles = field;
        if (given.count && step->op->params[i].type == FV_PARAM_LIST)
            ((FvList *)field)->values = cycles = fv_host_scratch(x, given.count * sizeof *cycles);
        for (int k = 0; cycles && k < given.count; k++)
            cycles[k] = given.values[k] / rate;
    }
    return !fv_failed(x->error) && (!step->op->check || step->op->check(args, x->error));
}
