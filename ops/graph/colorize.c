#include "ops/common/components.h"
#include "ops/common/labels.h"
#include "ops/graph/regions.h"

/* Labels may go up to the number of pixels, within these. */
enum { LEAST_ROOM = 100000, MOST_ROOM = FV_HIGHEST_FLOAT_LABEL - 1 };

typedef struct {
    FvConnectivity connectivity;
} Colorize;

static const FvParam params[] = {
    FV_CONNECTIVITY(Colorize, FV_EIGHT),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Colorize *a = args;
    FvImage labels = fv_as_labels(x, in, true);
    if (fv_failed(x->error))
        return in;
    int bound = fv_label_bound(x, labels, (int)FV_CLAMP(fv_pixel_count(in), LEAST_ROOM, MOST_ROOM));
    FvScope scope = fv_scope(x);
    FvGraph graph =
        fv_region_graph(x, labels, bound, (FvImage){0}, a->connectivity == FV_EIGHT, FV_COLOR);
    FvGraphResult coloring = fv_graph_run(x, &graph, &(FvGraphQuery){.algorithm = FV_COLOR});
    fv_report_value(x, "count", FV_FOUND_INTEGER, bound > 1 ? coloring.count : 0);
    return fv_relabel(x, labels, fv_scope_keep(x, scope, coloring.values));
}

const FvOpDef fv_op_colorize = {
    .name = "colorize",
    .summary = "Gives labeled regions a few colors, numbered from 1, so that those that touch "
               "differ, and reports the count of colors. Label 0 stays",
    FV_PARAMS(Colorize, params),
    FV_EXAMPLES("superpixels/colorize"),
    .recolors = true,
    .takes = FV_TAKES_LABELS,
    .gives = FV_GIVES_IMAGE,
    .run = run,
};
