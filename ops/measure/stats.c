#include "ops/op.h"

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    static const char *const names[] = {
        [FV_MOMENT_MIN] = "min",       [FV_MOMENT_MAX] = "max", [FV_MOMENT_MEAN] = "mean",
        [FV_MOMENT_STDDEV] = "stddev", [FV_MOMENT_SUM] = "sum",
    };
    FvImage table = fv_moments(x, in);
    FvReport parts[FV_COUNT(names)];
    for (int i = 0; i < FV_COUNT(names); i++)
        parts[i] = (FvReport){names[i], FV_FOUND_REAL, FV_FOUND_LIST,
                              fv_window(table, i, 0, 1, in.channels)};
    fv_report_parts(x, table, parts, FV_COUNT(parts));
    return in;
}

const FvOpDef fv_op_stats = {
    .name = "stats",
    .summary =
        "Reports min, max, mean, stddev and sum of the finite samples, each a list by channel",
    FV_EXAMPLES("stats"),
    .measures = true,
    .takes = FV_TAKES_LABELS,
    .volumes = FV_IN_3D,
    .run = run,
};
