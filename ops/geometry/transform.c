/* Moving an image by a matrix, or by a map. Pixels' centers lie at whole coordinates. */
#include "ops/common/images.h"
#include "ops/geometry/warped.h"

#include <string.h>

typedef struct {
    FvList matrix, corners;
    bool inverse, antialias;
    int width, height;
    FV_WARP_FIELDS;
} Transform;

#define INVERSE FV_FLAG(Transform, inverse, false, "The matrix leads from the result to the image")
#define ANTIALIAS                        \
    FV_FLAG(Transform, antialias, false, \
            "Average where it shrinks, as resize does, so that fine patterns make no moire")
#define SIDE(name, help) FV_OPTIONAL_INTEGER(Transform, name, 1, FV_MAX_SIDE, help)

static const FvParam affine_params[] = {
    FV_OPTIONAL_LIST(Transform, matrix, -FV_MAX_VALUE, FV_MAX_VALUE,
                     "a:b:c:d:e:f, which moves (x, y) to (ax + by + c, dx + ey + f)"),
    INVERSE,
    SIDE(width, "Of the result; without it, the image's"),
    SIDE(height, "Likewise"),
    ANTIALIAS,
    FV_WARP_PARAMS(Transform),
};

static const FvParam perspective_params[] = {
    FV_OPTIONAL_LIST(
        Transform, matrix, -FV_MAX_VALUE, FV_MAX_VALUE,
        "Nine numbers by rows, which move (x, y, 1) to a multiple of its new position"),
    FV_OPTIONAL_LIST(Transform, corners, -FV_MAX_SIDE, FV_MAX_SIDE,
                     "In place of a matrix: x:y of the four points that become the result's corner "
                     "pixels, clockwise from the top left"),
    INVERSE,
    SIDE(width, "Of the result; without it, the image's, or as the corners lie apart"),
    SIDE(height, "Likewise"),
    ANTIALIAS,
    FV_WARP_PARAMS(Transform),
};

/* The matrix from the result to the image. False if it is singular. */
static bool backward_matrix(const Transform *a, double *backward)
{
    double m[3][3] = {[2] = {0, 0, 1}};
    memcpy(m, a->matrix.values, a->matrix.count * sizeof(double));
    /* The adjugate is a multiple of the inverse, which is all that a warp needs. */
    double determinant = 0, size = 0;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            double plus = m[(i + 1) % 3][(j + 1) % 3] * m[(i + 2) % 3][(j + 2) % 3];
            double minus = m[(i + 1) % 3][(j + 2) % 3] * m[(i + 2) % 3][(j + 1) % 3];
            backward[3 * j + i] = plus - minus;
            determinant += m[i][j] * (plus - minus);
            size += fabs(m[i][j]) * (fabs(plus) + fabs(minus));
        }
    if (a->inverse)
        memcpy(backward, m, sizeof m);
    return fabs(determinant) > 1e-14 * size;
}

static bool check_matrix(const Transform *a, int count, const char *advice, FvError *error)
{
    double backward[9];
    if (a->matrix.count != count)
        return fv_fail_parameter(error, FV_BAD_REQUEST, "matrix",
                                 "matrix needs %d numbers, and has %d. %s", count, a->matrix.count,
                                 advice);
    return backward_matrix(a, backward) ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "matrix",
                             "matrix is singular: it flattens the image to a line. %s", advice);
}

static bool check_affine(const void *args, FvError *error)
{
    return check_matrix(args, 6, "1:0:0:0:1:0 changes nothing.", error);
}

static FvPoint corner(FvList corners, ptrdiff_t index)
{
    return (FvPoint){corners.values[2 * (index % 4)], corners.values[2 * (index % 4) + 1]};
}

/* Twice the signed area of the triangle that the other three corners make. */
static double opposite_area(FvList corners, int index)
{
    FvPoint a = corner(corners, index + 1), b = corner(corners, index + 2);
    FvPoint c = corner(corners, index + 3);
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static bool check_perspective(const void *args, FvError *error)
{
    const Transform *a = args;
    if (!fv_given(a->corners))
        return check_matrix(a, 9, "1:0:0:0:1:0:0:0:1 changes nothing; or give corners.", error);
    if (fv_given(a->matrix))
        return fv_fail_parameter(error, FV_BAD_REQUEST, "corners",
                                 "Give either matrix or corners, not both.");
    bool is_convex = a->corners.count == 8;
    for (int i = 1; is_convex && i < 4; i++)
        is_convex = opposite_area(a->corners, 0) * opposite_area(a->corners, i) > 0;
    return is_convex || fv_fail_parameter(
                            error, FV_BAD_REQUEST, "corners",
                            "corners must be eight numbers: x:y of the top left, top right, bottom "
                            "right and bottom left of a convex shape.");
}

/* How many pixels lie along the longer of the side that begins at this corner and its opposite. */
static int side_length(FvList corners, int first)
{
    double longest = 0;
    for (int i = first; i < 4; i += 2) {
        FvPoint from = corner(corners, i), to = corner(corners, i + 1);
        longest = fmax(longest, hypot(to.x - from.x, to.y - from.y));
    }
    return (int)fmin(round(longest) + 1, FV_MAX_SIDE);
}

/* The subject's scale at a pixel of the result. A sheared pixel keeps its width and its area. */
static void describe_scale(FvDescription *description, const double *backward, double x, double y)
{
    const double *last = backward + 6, *row = backward;
    double *spacing = description->spacing, w = last[0] * x + last[1] * y + last[2];
    double steps[2][2]; /* along the image's axes, for one along each of the result's */
    for (int i = 0; i < 2; i++, row += 3) {
        double position = (row[0] * x + row[1] * y + row[2]) / w;
        for (int j = 0; j < 2; j++)
            steps[i][j] = spacing[i] * (row[j] - position * last[j]) / w;
    }
    double width = hypot(steps[0][0], steps[1][0]);
    double height = fabs(steps[0][0] * steps[1][1] - steps[0][1] * steps[1][0]) / width;
    spacing[FV_ALONG_X] = width;
    spacing[FV_ALONG_Y] = height;
    if (!isnormal(width) || !isnormal(height))
        fv_describe_no_scale(description);
}

static FvImage warped(FvExec *x, FvImage in, int width, int height, FvWarp warp, const Transform *a)
{
    if (x->description.is_calibrated)
        describe_scale(&x->description, warp.matrix, (width - 1) / 2.0, (height - 1) / 2.0);
    return (a->antialias ? fv_warped_smoothly : fv_warped)(x, in, width, height, warp,
                                                           FV_WARP_STYLE(a));
}

/* Weighted by their opposite areas, the corners make a parallelogram in homogeneous coordinates.
 * The matrix's columns are two of its sides, and the corner between them. */
static FvImage straighten(FvExec *x, FvImage in, const Transform *a)
{
    int width = fv_given(a->width) ? a->width : side_length(a->corners, 0);
    int height = fv_given(a->height) ? a->height : side_length(a->corners, 1);
    double points[4][3];
    for (int i = 0; i < 4; i++) {
        points[i][2] = opposite_area(a->corners, i);
        points[i][0] = corner(a->corners, i).x * points[i][2];
        points[i][1] = corner(a->corners, i).y * points[i][2];
    }
    FvWarp warp = {0};
    double *row = warp.matrix;
    for (int i = 0; i < 3; i++, row += 3) {
        row[0] = (points[1][i] - points[0][i]) / FV_MAX(width - 1, 1);
        row[1] = (points[3][i] - points[0][i]) / FV_MAX(height - 1, 1);
        row[2] = points[0][i];
    }
    return warped(x, in, width, height, warp, a);
}

static FvImage run_transform(FvExec *x, FvImage in, const void *args)
{
    const Transform *a = args;
    if (fv_given(a->corners))
        return straighten(x, in, a);
    FvWarp warp = {0};
    backward_matrix(a, warp.matrix);
    return warped(x, in, fv_given(a->width) ? a->width : in.width,
                  fv_given(a->height) ? a->height : in.height, warp, a);
}

typedef struct {
    FvImage map;
    FV_WARP_FIELDS;
} Remap;

static const FvParam remap_params[] = {
    FV_IMAGE(Remap, map, FV_PLAIN,
             "Its first two channels are the x and y to read at: floats in pixels, or 8 or 16 bits "
             "from the first pixel to the last"),
    FV_WARP_PARAMS(Remap),
};

static FvImage run_remap(FvExec *x, FvImage in, const void *args)
{
    const Remap *a = args;
    bool is_share = a->map.type == FV_U8 || a->map.type == FV_U16;
    bool is_gray = (is_share ? fv_color_count(a->map) : a->map.channels) == 1;
    if (is_gray && !is_share) {
        fv_fail_parameter(x->error, FV_UNUSABLE, "map",
                          "map has one channel, and needs x and y. Send floats of the shape "
                          "(height, width, 2).");
        return in;
    }
    FvWarp warp = {
        .coordinates = fv_channels(a->map, 0, 2),
        .matrix = {[0] = is_share ? in.width - 1 : 1, [4] = is_share ? in.height - 1 : 1, [8] = 1},
    };
    fv_describe_no_scale(&x->description); /* a map may stretch each part in its own way */
    if (is_gray)                           /* a gray image's green is its red */
        warp.coordinates.c_stride = 0;
    return fv_warped(x, in, a->map.width, a->map.height, warp, FV_WARP_STYLE(a));
}

const FvOpDef fv_op_affine = {
    .name = "affine",
    .summary =
        "Shifts, turns, stretches and shears by a matrix; (0, 0) is the first pixel's center",
    FV_PARAMS(Transform, affine_params),
    FV_EXAMPLES("affine:matrix=1:0.2:-5:0:1:0"),
    .needs_white = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .volumes = FV_ON_EACH_PLANE,
    .check = check_affine,
    .run = run_transform,
};

const FvOpDef fv_op_perspective = {
    .name = "perspective",
    .summary = "Changes the point of view, by a homography's matrix or by four corners",
    FV_PARAMS(Transform, perspective_params),
    FV_EXAMPLES("perspective:corners=8:4:56:9:60:44:3:40",
                "perspective:corners=20:4:44:4:60:44:3:44,width=24,height=24,antialias=true",
                "perspective:matrix=1:0:0:0:1:0:0.001:0:1"),
    .needs_white = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .volumes = FV_ON_EACH_PLANE,
    .check = check_perspective,
    .run = run_transform,
};

const FvOpDef fv_op_remap = {
    .name = "remap",
    .summary = "Reads each pixel from the position that a map gives; the result has the map's size",
    FV_PARAMS(Remap, remap_params),
    FV_EXAMPLES("remap:map=image"),
    .needs_white = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .volumes = FV_ON_EACH_PLANE,
    .run = run_remap,
};
