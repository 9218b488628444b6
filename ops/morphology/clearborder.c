#include "ops/common/components.h"
#include "ops/common/images.h"

typedef struct {
    FvConnectivity connectivity;
} Clearborder;

static const FvParam params[] = {FV_CONNECTIVITY(Clearborder, FV_EIGHT)};

/* Labels that touch each other are told apart by their numbers, and keep them. */
static FvImage clear_labels(FvExec *x, FvImage labels, FvImage rim)
{
    const double *moments = fv_read(x, fv_moments(x, labels));
    double most = FV_MIN(fv_pixel_count(labels), (size_t)1 << 24);
    if (moments && moments[FV_MOMENT_MAX] > most)
        fv_fail(x->error, FV_UNUSABLE,
                "The labels go up to %.0f, and here at most %.0f are taken. Put label before "
                "clearborder.",
                moments[FV_MOMENT_MAX], most);
    int columns = (int)(moments ? FV_CLAMP(moments[FV_MOMENT_MAX], 0, most) : most) + 1;
    FvImage tally = fv_workspace(x, fv_shape(columns, FV_REGION_SUM + 1, 1, FV_F64));
    fv_region_stats(x, tally, labels, rim, 1);

    FvProgram *p = fv_program(x);
    FvValue touches = fv_sample(p, fv_window(tally, 0, FV_REGION_SUM, columns, 1), 0);
    FvImage table = fv_map_value(p, fv_workspace(x, fv_shape(columns, 1, 1, FV_F32)),
                                 fv_select(p, touches, fv_const(p, 0), fv_column(p)));
    FvImage kept = fv_lookup(x, fv_floats(x, labels), labels, table, (FvDomain){0, columns, false});
    return fv_copy(x, fv_new(x, labels), kept);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    FvImage rim = fv_rim_mask(x, in);
    if (in.kind == FV_LABELS)
        return clear_labels(x, in, rim);
    FvImage luma = fv_luma_image(x, in);
    FvImage cut = fv_marked_components(x, fv_new(x, rim), luma,
                                       ((const Clearborder *)args)->connectivity, rim);
    FvProgram *p = fv_program(x);
    FvValue kept = fv_select(p, fv_sample(p, cut, 0), fv_const(p, 0), fv_sample(p, luma, 0));
    return fv_map_value(p, fv_result(x, rim), kept);
}

const FvOpDef fv_op_clearborder = {
    .name = "clearborder",
    .summary = "Removes the labels, or a mask's connected sets, that touch the picture's edge",
    FV_PARAMS(Clearborder, params),
    FV_EXAMPLES("threshold/clearborder"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .run = run,
};
