#include "ops/common/images.h"
#include "ops/common/range.h"
#include "ops/graph/forest.h"
#include "ops/graph/superpixels.h"

enum { MOST_LABELS = 100000, USUAL_COUNT = 16 };

typedef struct {
    int count;
    double threshold;
    int superpixels;
    double compactness;
    FvImage image;
} Segment;

static const FvParam params[] = {
    FV_OPTIONAL_INTEGER(
        Segment, count, 1, 1000,
        "How many segments to make, by the cuts of the tree that leave their colors "
        "most even; 16 unless there is a threshold"),
    FV_OPTIONAL_REAL(Segment, threshold, 0, 1000,
                     "Instead, merges all neighbors whose mean colors are this near in CIELAB, "
                     "where black to white is 100"),
    FV_INTEGER(Segment, superpixels, 1000, 1, FV_MAX_SUPERPIXELS,
               "About how many regions to start from"),
    FV_COMPACTNESS(Segment),
    FV_OPTIONAL_IMAGE(Segment, image, FV_PLAIN,
                      "Where the input is labels: the image that gives their colors"),
};

static bool check(const void *args, FvError *error)
{
    const Segment *a = args;
    return !fv_given(a->count) || !fv_given(a->threshold) ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "threshold",
                             "Give count or threshold, not both.");
}

static FvImage merge(FvExec *x, FvImage labels, FvImage colors, const Segment *a)
{
    int bound = fv_label_bound(x, labels, MOST_LABELS);
    FvImage areas, means = fv_region_means(x, labels, bound, colors, &areas);
    means = fv_channels(means, FV_POINT_VALUES, colors.channels);
    fv_release(x, colors, labels);

    FvGraph graph = fv_region_graph(x, labels, bound, means, false, FV_MST);
    FvGraphQuery query = {FV_MST, .has_limit = fv_given(a->threshold), .limit = a->threshold};
    FvGraphResult tree = fv_graph_run(x, &graph, &query);
    FvForest *forest = fv_forest_fetch(x, &tree, areas, means);
    if (forest && !query.has_limit)
        fv_forest_cut(x, forest, fv_given(a->count) ? a->count : USUAL_COUNT);

    float *numbers = fv_host_scratch(x, bound * sizeof *numbers);
    fv_report_value(x, "count", FV_FOUND_INTEGER,
                    forest && numbers ? fv_forest_number(forest, numbers) : 0);
    return fv_relabel(x, labels, fv_upload(x, fv_planar(fv_shape(bound, 1, 1, FV_F32), numbers)));
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Segment *a = args;
    if (in.kind != FV_LABELS) {
        FvImage colors = fv_lab_colors(x, in, fv_report_tones(x, fv_tones(x, in)));
        FvImage count = fv_workspace(x, fv_shape(1, 1, 1, FV_F64));
        FvSlic slic = {a->superpixels, a->compactness, FV_SLIC_ROUNDS};
        return merge(x, fv_superpixels(x, count, colors, slic), colors, a);
    }
    if (!fv_given(a->image) || a->image.kind == FV_LABELS)
        fv_fail_parameter(x->error, FV_UNUSABLE, "image",
                          "segment needs colors for these labels. Send the image as a part, and "
                          "name it: segment:image=PART.");
    if (fv_failed(x->error) || !fv_check_size(x, in, a->image, "image"))
        return in;
    bool is_unsigned = a->image.type == FV_U8 || a->image.type == FV_U16;
    FvTones tones = is_unsigned ? (FvTones){0, 1, false} : fv_measure_tones(x, a->image);
    return merge(x, in, fv_lab_colors(x, a->image, fv_report_tones(x, tones)), a);
}

const FvOpDef fv_op_segment = {
    .name = "segment",
    .summary = "Merges superpixels, or given labels up to 100,000, along the minimum spanning tree "
               "of their mean colors, and reports the count of segments",
    FV_PARAMS(Segment, params),
    FV_EXAMPLES("segment", "segment:threshold=6"),
    .needs_white = true,
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .scale = FV_WANTS_UNIT,
    .gives = FV_GIVES_IMAGE,
    .check = check,
    .run = run,
};
