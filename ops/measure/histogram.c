#include "ops/common/range.h"
#include "ops/common/table.h"
#include "ops/op.h"

typedef struct {
    int bins;
    double min, max;
} Histogram;

static const FvParam params[] = {
    FV_INTEGER(Histogram, bins, 256, 1, FV_MAX_BINS, "How many equal bins"),
    FV_REAL(Histogram, min, 0, -FV_MAX_VALUE, FV_MAX_VALUE, "Where the first bin begins"),
    FV_LEVEL_REAL(Histogram, max, 1, -FV_MAX_VALUE, FV_MAX_VALUE,
                  "Where the last ends; it holds max too"),
};

static bool check(const void *args, FvError *error)
{
    const Histogram *a = args;
    return fv_check_domain(a->min, a->max, error);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Histogram *a = args;
    fv_check_level(x, in, "min", a->min);
    FvImage table = fv_histogram(x, in, a->bins, a->min, a->max);
    int rows = in.channels;
    FvReport parts[] = {
        {"counts", FV_FOUND_INTEGER, FV_FOUND_TABLE, fv_window(table, 1, 0, a->bins, rows)},
        {"below", FV_FOUND_INTEGER, FV_FOUND_LIST, fv_window(table, 0, 0, 1, rows)},
        {"above", FV_FOUND_INTEGER, FV_FOUND_LIST, fv_window(table, a->bins + 1, 0, 1, rows)},
    };
    fv_report_parts(x, table, parts, FV_COUNT(parts));
    return in;
}

const FvOpDef fv_op_histogram = {
    .name = "histogram",
    .summary = "Reports counts, a list for each channel, and how many samples lie below and above "
               "the bins",
    FV_PARAMS(Histogram, params),
    FV_EXAMPLES("histogram", "gray/histogram:bins=16"),
    .measures = true,
    .takes = FV_TAKES_LABELS,
    .check = check,
    .volumes = FV_IN_3D,
    .run = run,
};
