/* The steps that make a plane of a volume. */
#include "backend/volumes/volumes.h"
#include "core/axes.h"
#include "ops/op.h"

typedef enum { ALONG_Z, ALONG_Y, ALONG_X } Axis;
static const char *const axes[] = {"z", "y", "x", NULL};

typedef enum { MAX, MIN, MEAN, SUM } Method;
static const char *const methods[] = {"max", "min", "mean", "sum", NULL};

typedef struct {
    Method method;
    int index;
    Axis axis;
} Reduction;

#define AXIS                                  \
    FV_CHOICE(Reduction, axis, ALONG_Z, axes, \
              "The one that goes. After y or x, z runs down the image")

/* A view whose planes lie along that axis, with the other two in their order. */
static FvImage turned(FvImage volume, Axis axis)
{
    return axis == ALONG_Z ? volume
                           : fv_swapped_yz(axis == ALONG_X ? fv_transposed(volume) : volume);
}

static void describe_plane(FvDescription *description, Axis axis)
{
    double *spacing = description->spacing;
    if (axis == ALONG_X)
        spacing[FV_ALONG_X] = spacing[FV_ALONG_Y];
    if (axis != ALONG_Z)
        spacing[FV_ALONG_Y] = spacing[FV_ALONG_Z];
    spacing[FV_ALONG_Z] = 0;

    FvAxes *own = &description->axes;
    if (axis != ALONG_Z && !fv_has_axis(*own, 'z'))
        return;
    *own = fv_without_axis(*own, axes[axis][0]);
    for (char *letter = own->letters; *letter && axis != ALONG_Z; letter++)
        if (*letter == 'z' || *letter == 'y')
            *letter = *letter == 'z' ? 'y' : 'x';
}

static const FvParam project_params[] = {
    FV_CHOICE(Reduction, method, MAX, methods, "What each line of samples becomes"),
    AXIS,
};

static FvImage run_project(FvExec *x, FvImage in, const void *args)
{
    const Reduction *a = args;
    FvImage volume = turned(in, a->axis);
    describe_plane(&x->description, a->axis);
    if (a->method == SUM && volume.depth > 1)
        fv_describe_quantity(&x->description);
    FvReducer reducer = a->method == MAX   ? FV_REDUCE_MAX
                        : a->method == MIN ? FV_REDUCE_MIN
                                           : FV_REDUCE_SUM;
    FvImage out = fv_floats(x, fv_deepened(volume, 1));
    fv_project(x, out, volume, reducer, a->method == MEAN ? 1.0 / volume.depth : 1);
    if (a->method == SUM && out.alpha != FV_NO_ALPHA) /* a sum of opacities is none */
        fv_project(x, fv_channel(out, out.channels - 1), fv_channel(volume, out.channels - 1),
                   FV_REDUCE_MAX, 1);
    return out;
}

const FvOpDef fv_op_project = {
    .name = "project",
    .summary = "Flattens a volume along an axis, as in a maximum intensity projection",
    FV_PARAMS(Reduction, project_params),
    FV_EXAMPLES("project", "project:method=mean"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .takes = FV_TAKES_IMAGES,
    .volumes = FV_IN_3D,
    .run = run_project,
};

static const FvParam slice_params[] = {
    FV_OPTIONAL_INTEGER(Reduction, index, 0, FV_MAX_SIDE, "From 0; without it, the middle one"),
    AXIS,
};

static FvImage run_slice(FvExec *x, FvImage in, const void *args)
{
    const Reduction *a = args;
    FvImage volume = turned(in, a->axis);
    int index = fv_given(a->index) ? a->index : volume.depth / 2;
    if (index >= volume.depth) {
        fv_fail_parameter(x->error, FV_UNUSABLE, "index",
                          "Along %s there is no index %d. It counts from 0, and the last is %d.",
                          axes[a->axis], index, volume.depth - 1);
        return in;
    }
    fv_report_value(x, "last_index", FV_FOUND_INTEGER, volume.depth - 1);
    describe_plane(&x->description, a->axis);
    return fv_plane(volume, index);
}

const FvOpDef fv_op_slice = {
    .name = "slice",
    .summary = "Takes one plane of a volume, across any axis, and reports the last_index along it",
    FV_PARAMS(Reduction, slice_params),
    FV_EXAMPLES("slice", "slice:index=0"),
    .alpha = FV_WANTS_EITHER,
    .scale = FV_WANTS_ANY_SCALE,
    .takes = FV_TAKES_LABELS,
    .volumes = FV_IN_3D,
    .run = run_slice,
};
