/* The levels of scikit-image's pyramid_gaussian and pyramid_laplacian. */
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/linear/gaussian.h"
#include "ops/op.h"

typedef enum { GAUSSIAN, LAPLACIAN } Kind;
static const char *const kinds[] = {"gaussian", "laplacian", NULL};

typedef struct {
    int level;
    Kind kind;
    bool mosaic;
} Pyramid;

static const FvParam params[] = {
    FV_INTEGER(Pyramid, level, 1, 0, 30, "How many times to smooth and halve, rounding sizes up"),
    FV_CHOICE(Pyramid, kind, GAUSSIAN, kinds,
              "The level itself, or the detail that it has and the next lacks, which is signed"),
    FV_FLAG(Pyramid, mosaic, false,
            "Give all levels up to that one: 0 on the left, and the rest down its right side"),
};

static FvImage halved(FvImage shape)
{
    return fv_resized(shape, FV_DIV_UP(shape.width, 2), FV_DIV_UP(shape.height, 2));
}

/* The detail keeps the level's alpha. */
static FvImage put_level(FvExec *x, FvImage dst, FvImage level, Kind kind)
{
    if (kind == GAUSSIAN)
        return fv_copy(x, dst, level);
    FvScope scope = fv_scope(x);
    FvImage soft = fv_gaussian(x, fv_floats(x, level), level, FV_BELL_SIGMA, FV_BORDER_REFLECT);
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, level), smooth = fv_unpremultiply(p, fv_load(p, soft));
    for (int c = 0; c < fv_color_count(level); c++)
        pixel.at[c] = fv_sub(p, pixel.at[c], fv_mul(p, smooth.at[c], fv_opacity(p, pixel)));
    fv_map(p, dst, pixel);
    fv_scope_end(x, scope);
    return dst;
}

static FvImage make_mosaic(FvExec *x, FvImage in, const Pyramid *a)
{
    FvImage level = in;
    int height = 0;
    for (int i = 0; i < a->level; i++) {
        level = halved(level);
        height += level.height;
    }
    FvImage shape =
        fv_resized(in, in.width + (a->level ? halved(in).width : 0), FV_MAX(in.height, height));
    shape.kind = FV_IMAGE_2D;
    FvProgram *p = fv_program(x);
    FvPixel black = {.shape = shape};
    if (in.alpha != FV_NO_ALPHA)
        black.at[in.channels - 1] = fv_const(p, 1);
    FvImage mosaic = fv_map(p, fv_floats(x, shape), black);

    level = in;
    for (int i = 0, top = 0; i <= a->level; top += i++ ? level.height : 0) {
        if (i > 0)
            level = fv_resize_into(x, fv_floats(x, halved(level)), level, FV_FILTER_BELL);
        put_level(x, fv_window(mosaic, i ? in.width : 0, top, level.width, level.height), level,
                  a->kind);
    }
    return mosaic;
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Pyramid *a = args;
    if (a->kind == LAPLACIAN)
        fv_describe_quantity(&x->description);
    if (a->mosaic)
        return make_mosaic(x, in, a);
    FvImage level = in;
    for (int i = 1; i <= a->level; i++) {
        bool is_result = i == a->level && a->kind == GAUSSIAN;
        level = fv_resize_into(x, (is_result ? fv_result : fv_floats)(x, halved(level)), level,
                               FV_FILTER_BELL);
    }
    fv_describe_resampling(&x->description, (double)level.width / in.width,
                           (double)level.height / in.height);
    return a->kind == GAUSSIAN ? level : put_level(x, fv_result(x, level), level, a->kind);
}

const FvOpDef fv_op_pyramid = {
    .name = "pyramid",
    .summary = "Gives a level of the Gaussian or Laplacian pyramid, or all of them side by side",
    FV_PARAMS(Pyramid, params),
    FV_EXAMPLES("pyramid:level=2", "pyramid:level=4,mosaic=true",
                "pyramid:kind=laplacian/add:value=0.5"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .run = run,
};
