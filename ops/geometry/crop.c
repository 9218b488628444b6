#include "ops/geometry/canvas.h"

typedef struct {
    int x, y, width, height, z, planes;
    int gravity;
} Crop;

static const FvParam params[] = {
    FV_PIXELS(Crop, x, 0, 0, FV_MAX_SIDE, "The first column to keep, from 0"),
    FV_PIXELS(Crop, y, 0, 0, FV_MAX_SIDE, "The first row to keep, from 0"),
    FV_OPTIONAL_PIXELS(Crop, width, 1, FV_MAX_SIDE, "Without it, all up to the right edge"),
    FV_OPTIONAL_PIXELS(Crop, height, 1, FV_MAX_SIDE, "Without it, all down to the bottom"),
    FV_INTEGER(Crop, z, 0, 0, FV_MAX_SIDE, "In a volume, the first plane to keep, from 0"),
    FV_OPTIONAL_INTEGER(Crop, planes, 1, FV_MAX_SIDE, "Without it, all up to the last"),
    FV_CHOICE(Crop, gravity, FV_NORTHWEST, fv_gravity_names,
              "Where the rectangle lies, in place of x and y. center rounds as torchvision does"),
};

static bool check(const void *args, FvError *error)
{
    const Crop *a = args;
    return a->gravity == FV_NORTHWEST || (a->x == 0 && a->y == 0) ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "gravity",
                             "Give either gravity, or x and y, but not both.");
}

static bool check_at_most(FvExec *x, FvImage in, const char *name, int value, int most)
{
    return value <= most ||
           fv_fail_parameter(x->error, FV_UNUSABLE, name,
                             "The crop reaches past the image, which is %s. Here %s can be "
                             "at most %d, not %d.",
                             fv_extent_text(in).text, name, most, value);
}

static void shorten(int *length, int room, int slack)
{
    if (fv_given(*length) && room > 0 && *length <= room + slack)
        *length = FV_MIN(*length, room);
}

static void absorb_rounding(FvImage in, void *args, int slack)
{
    Crop *a = args;
    shorten(&a->width, in.width - a->x, slack);
    shorten(&a->height, in.height - a->y, slack);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Crop *a = args;
    int width = fv_given(a->width) ? a->width : in.width - a->x;
    int height = fv_given(a->height) ? a->height : in.height - a->y;
    int planes = fv_given(a->planes) ? a->planes : in.depth - a->z;
    bool inside = check_at_most(x, in, "x", a->x, in.width - 1) &&
                  check_at_most(x, in, "y", a->y, in.height - 1) &&
                  check_at_most(x, in, "width", width, in.width - a->x) &&
                  check_at_most(x, in, "height", height, in.height - a->y) &&
                  check_at_most(x, in, "z", a->z, in.depth - 1) &&
                  check_at_most(x, in, "planes", planes, in.depth - a->z);
    /* Half a pixel goes to the even side. */
    int left = a->x + (int)rint((in.width - width) * fv_gravity_x(a->gravity));
    int top = a->y + (int)rint((in.height - height) * fv_gravity_y(a->gravity));
    fv_describe_cropping(&x->description, in.width, left, width);
    return inside ? fv_planes(fv_window(in, left, top, width, height), a->z, planes) : in;
}

const FvOpDef fv_op_crop = {
    .name = "crop",
    .summary = "Keeps a rectangle, which must lie within the image",
    FV_PARAMS(Crop, params),
    FV_EXAMPLES("crop:x=8,y=4,width=16,height=12", "crop:width=16,height=12,gravity=center"),
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .scale = FV_WANTS_ANY_SCALE,
    .volumes = FV_IN_3D,
    .check = check,
    .absorb_rounding = absorb_rounding,
    .run = run,
};
