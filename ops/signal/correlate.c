#include "ops/common/images.h"
#include "ops/linear/kernel.h"
#include "ops/op.h"
#include "ops/signal/axis.h"

typedef enum { FULL, SAME, VALID } Mode;
static const char *const modes[] = {"full", "same", "valid", NULL};

typedef struct {
    FvImage other;
    Mode mode;
} Correlate;

static const FvParam params[] = {
    FV_IMAGE(Correlate, other, FV_OPERAND, "What slides along the image"),
    FV_CHOICE(Correlate, mode, FULL, modes,
              "Every shift with any overlap, the middle of those at the image's size, or those "
              "where other lies wholly inside"),
};

/* How far `other` overhangs at the first shift. */
static int overhang(Mode mode, int other)
{
    return mode == FULL ? other - 1 : mode == SAME ? other / 2 : 0;
}

static int shift_count(Mode mode, int length, int other)
{
    return mode == FULL ? length + other - 1 : mode == SAME ? length : length - other + 1;
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Correlate *a = args;
    FvImage src = fv_luma_image(x, in), other = fv_luma_image(x, a->other);
    /* A column and a row of samples are both signals, and slide along each other. */
    if (fv_has_columns(x, in) ? other.kind == FV_SIGNAL : in.kind == FV_SIGNAL && other.width == 1)
        other = fv_transposed(other);
    FvImage shape = fv_resized(src, shift_count(a->mode, in.width, other.width),
                               shift_count(a->mode, in.height, other.height));
    if (shape.width < 1 || shape.height < 1) {
        fv_fail_parameter(x->error, FV_UNUSABLE, "other",
                          "other is %d by %d, and with mode=valid it must fit in the image, which "
                          "is %d by %d.",
                          other.width, other.height, in.width, in.height);
        return in;
    }
    if (shape.height > 1)
        shape.kind = FV_IMAGE_2D;
    return fv_correlate_by_fft(x, fv_result(x, shape), src, other, overhang(a->mode, other.width),
                               overhang(a->mode, other.height), FV_BORDER_ZERO);
}

const FvOpDef fv_op_correlate = {
    .name = "correlate",
    .summary = "Gives the cross-correlation of the luma with that of another signal or image",
    FV_PARAMS(Correlate, params),
    FV_EXAMPLES("correlate:other=image,mode=same/normalize"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .gives = FV_GIVES_QUANTITY,
    .run = run,
};
