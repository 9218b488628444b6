/* Steps on the shapes that the non-zero pixels of the luma make. */
#include "ops/common/components.h"
#include "ops/common/images.h"

static FvImage zeros_of(FvExec *x, FvImage in)
{
    FvProgram *p = fv_program(x);
    return fv_mask_where(p, in, fv_select(p, fv_load_luma(p, in), fv_const(p, 0), fv_const(p, 1)));
}

typedef struct {
    FvConnectivity connectivity;
} Fillholes;

static const FvParam fillholes_params[] = {FV_CONNECTIVITY(Fillholes, FV_FOUR)};

static FvImage run_fillholes(FvExec *x, FvImage in, const void *args)
{
    FvImage rim = fv_border_mask(x, in);
    return fv_complement(x, fv_keep_marked(x, fv_new(x, rim), zeros_of(x, in),
                                           ((const Fillholes *)args)->connectivity, rim));
}

typedef enum { WHITE, BLACK } Specks;
static const char *const specks[] = {"white", "black", NULL};

typedef struct {
    int area;
    Specks specks;
    FvConnectivity connectivity;
} Despeckle;

static const FvParam despeckle_params[] = {
    FV_INTEGER(Despeckle, area, 16, 1, 1 << 24, "The fewest pixels of a set that stays"),
    FV_CHOICE(Despeckle, specks, WHITE, specks, "Which to remove; black suits a scanned page"),
    FV_CONNECTIVITY(Despeckle, FV_EIGHT),
};

static FvImage run_despeckle(FvExec *x, FvImage in, const void *args)
{
    const Despeckle *a = args;
    FvImage shape = fv_mask_shape(in);
    if (a->specks == WHITE)
        return fv_large_components(x, fv_result(x, shape), fv_luma_image(x, in), a->connectivity,
                                   a->area);
    return fv_complement(
        x, fv_large_components(x, fv_new(x, shape), zeros_of(x, in), a->connectivity, a->area));
}

typedef struct {
    int iterations;
} Thin;

static const FvParam thin_params[] = {
    FV_OPTIONAL_INTEGER(Thin, iterations, 1, FV_MAX_SIDE,
                        "The most layers of pixels to peel; without it, all that can go"),
};

static FvImage run_thin(FvExec *x, FvImage in, const void *args)
{
    const Thin *a = args;
    return fv_thin(x, fv_result(x, fv_mask_shape(in)), fv_luma_image(x, in),
                   fv_given(a->iterations) ? a->iterations : INT_MAX);
}

const FvOpDef fv_op_fillholes = {
    .name = "fillholes",
    .summary = "Makes a mask white but for the black that is connected to its edges",
    FV_PARAMS(Fillholes, fillholes_params),
    FV_EXAMPLES("threshold/fillholes"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .gives = FV_GIVES_IMAGE,
    .volumes = FV_IN_3D,
    .run = run_fillholes,
};

const FvOpDef fv_op_despeckle = {
    .name = "despeckle",
    .summary = "Removes a mask's small connected components; all that is not 0 counts as white",
    FV_PARAMS(Despeckle, despeckle_params),
    FV_EXAMPLES("threshold/despeckle", "threshold/despeckle:area=8,specks=black"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .gives = FV_GIVES_IMAGE,
    .volumes = FV_IN_3D,
    .run = run_despeckle,
};

const FvOpDef fv_op_thin = {
    .name = "thin",
    .summary = "Thins a mask's shapes to a skeleton one pixel wide (Guo-Hall), and keeps their "
               "holes and ends",
    FV_PARAMS(Thin, thin_params),
    FV_EXAMPLES("threshold/thin", "threshold/thin:iterations=2"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_IMAGES,
    .gives = FV_GIVES_IMAGE,
    .run = run_thin,
};
