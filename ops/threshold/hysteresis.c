#include "ops/common/components.h"
#include "ops/common/images.h"
#include "ops/common/range.h"

typedef struct {
    double low, high;
    FvConnectivity connectivity;
} Hysteresis;

static const FvParam params[] = {
    FV_REQUIRED_REAL(Hysteresis, low, -FV_MAX_VALUE, FV_MAX_VALUE,
                     "What lies above it may become 1; white is 1"),
    FV_REQUIRED_REAL(Hysteresis, high, -FV_MAX_VALUE, FV_MAX_VALUE, "What lies above it does"),
    FV_CONNECTIVITY(Hysteresis, FV_FOUR),
};

static bool check(const void *args, FvError *error)
{
    const Hysteresis *a = args;
    return fv_check_order("low", a->low, "high", a->high, error);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Hysteresis *a = args;
    fv_check_level(x, in, "high", a->high);
    FvProgram *p = fv_program(x);
    FvValue luma = fv_load_luma(p, in);
    FvPixel over = {.shape = fv_deepened(fv_shape(in.width, in.height, 2, FV_U8), in.depth),
                    .at = {fv_greater(p, luma, fv_const(p, a->low)),
                           fv_greater(p, luma, fv_const(p, a->high))}};
    FvImage masks = fv_map(p, fv_new(x, over.shape), over);
    return fv_keep_marked(x, fv_result(x, fv_mask_shape(in)), fv_channel(masks, 0), a->connectivity,
                          fv_channel(masks, 1));
}

const FvOpDef fv_op_hysteresis = {
    .name = "hysteresis",
    .summary = "Makes white the luma over low that is connected to luma over high",
    FV_PARAMS(Hysteresis, params),
    FV_EXAMPLES("hysteresis:low=0.5,high=0.65"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .gives = FV_GIVES_IMAGE,
    .check = check,
    .volumes = FV_IN_3D,
    .run = run,
};
