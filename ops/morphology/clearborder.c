#include "ops/common/components.h"
#include "ops/common/images.h"
#include "ops/common/labels.h"
#include "ops/common/range.h"

typedef struct {
    FvConnectivity connectivity;
} Clearborder;

static const FvParam params[] = {FV_CONNECTIVITY(Clearborder, FV_EIGHT)};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    bool is_labels = in.type == FV_I32;
    if (is_labels && fv_range(x, in).high > FV_HIGHEST_FLOAT_LABEL)
        fv_fail(x->error, FV_UNUSABLE,
                "The labels go past %d, the highest that is taken. Put label before clearborder.",
                FV_HIGHEST_FLOAT_LABEL);
    FvImage rim = fv_border_mask(x, in), luma = fv_luma_image(x, in);
    FvImage cut =
        fv_keep_marked(x, fv_new(x, rim), luma, ((const Clearborder *)args)->connectivity, rim);
    FvProgram *p = fv_program(x);
    FvValue kept = fv_select(p, fv_sample(p, cut, 0), fv_const(p, 0), fv_sample(p, luma, 0));
    return fv_map_value(p, is_labels ? fv_new(x, in) : fv_result(x, rim), kept);
}

const FvOpDef fv_op_clearborder = {
    .name = "clearborder",
    .summary =
        "Removes the connected components of a mask, or of one label, that touch the image's edge",
    FV_PARAMS(Clearborder, params),
    FV_EXAMPLES("threshold/clearborder"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .volumes = FV_IN_3D,
    .run = run,
};
