#include "ops/common/components.h"
#include "ops/common/labels.h"
#include "ops/common/pixel.h"
#include "ops/graph/regions.h"

/* Labels may go up to the number of pixels, within these. The second is the last exact float. */
enum { LEAST_ROOM = 100000, MOST_ROOM = (1 << 24) - 1 };

typedef struct {
    FvConnectivity connectivity;
} Colorize;

static const FvParam params[] = {
    FV_CONNECTIVITY(Colorize, FV_EIGHT),
};

/* Labels are often saved as a gray PNG or TIFF. */
static FvImage as_labels(FvExec *x, FvImage in)
{
    if (in.kind == FV_LABELS)
        return in;
    if (in.channels != 1 || (in.type != FV_U8 && in.type != FV_U16)) {
        fv_fail(x->error, FV_UNUSABLE,
                "colorize needs labels. Put superpixels, segment or watershed before it, or send "
                "an int32 NPY file or a gray picture of their numbers.");
        return in;
    }
    FvProgram *p = fv_program(x);
    FvValue level =
        fv_affine(p, fv_sample(p, in, 0), in.type == FV_U8 ? UINT8_MAX : UINT16_MAX, 0.5);
    return fv_map_value(p, fv_new(x, fv_labels_shape(in)), level);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Colorize *a = args;
    FvImage labels = as_labels(x, in);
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
    .run = run,
};
