#include "graph/graph.h"
#include "ops/common/color.h"
#include "ops/common/components.h"
#include "ops/common/pixel.h"

#include <stdlib.h>

enum { MOST_POINTS = 100000 }; /* in the findings */

typedef struct {
    FvList from, to;
    FvConnectivity connectivity;
    FvList color;
    int radius;
} Path;

static const FvParam params[] = {
    FV_OPTIONAL_LIST(Path, from, 0, FV_MAX_SIDE,
                     "Where it begins, as x:y; the top left without it"),
    FV_OPTIONAL_LIST(Path, to, 0, FV_MAX_SIDE, "Where it ends; the bottom right without it"),
    FV_CONNECTIVITY(Path, FV_EIGHT),
    FV_COLOR(Path, color, "What to draw it with; red without it"),
    FV_INTEGER(Path, radius, 0, 0, FV_MAX_RANK_RADIUS,
               "How many pixels to widen the line by on each side"),
};

static bool check_point(FvList point, const char *name, FvError *error)
{
    const double *at = point.values;
    return !fv_given(point) ||
           (point.count == 2 && at[0] == floor(at[0]) && at[1] == floor(at[1])) ||
           fv_fail_parameter(error, FV_BAD_REQUEST, name,
                             "%s is a pixel's column and row, as in %s=10:20.", name, name);
}

static bool check(const void *args, FvError *error)
{
    const Path *a = args;
    return check_point(a->from, "from", error) && check_point(a->to, "to", error);
}

static uint32_t vertex_at(FvExec *x, FvImage in, FvList point, const char *name, size_t otherwise)
{
    if (!fv_given(point))
        return (uint32_t)otherwise;
    int column = (int)point.values[0], row = (int)point.values[1];
    if (column >= in.width || row >= in.height)
        fv_fail_parameter(x->error, FV_UNUSABLE, name,
                          "(%d, %d) lies outside the image, which is %d by %d here.", column, row,
                          in.width, in.height);
    return (uint32_t)row * in.width + column;
}

/* What is clear costs as white does. */
static FvImage costs_of(FvExec *x, FvImage in)
{
    FvProgram *p = fv_program(x);
    FvValue luma = fv_luma(p, fv_flatten(p, fv_load(p, in)));
    return fv_map_value(p, fv_new(x, fv_shape(in.width, in.height, 1, FV_F32)), luma);
}

/* The pixels from the end back to the start, as a row of I32. */
static FvImage find_route(FvExec *x, FvImage in, const Path *a)
{
    FvGraphQuery query = {
        .algorithm = FV_SSSP,
        .source = vertex_at(x, in, a->from, "from", 0),
        .has_target = true,
        .target = vertex_at(x, in, a->to, "to", fv_pixel_count(in) - 1),
    };
    FvScope scope = fv_scope(x);
    FvGraph grid = fv_graph_of_pixels(costs_of(x, in), a->connectivity == FV_EIGHT);
    FvGraphResult result = fv_graph_run(x, &grid, &query);
    if (fv_is_live(x) && result.route.width == 0)
        fv_fail(x->error, FV_UNUSABLE,
                "No path joins the two points. Pixels that are negative or not finite are walls.");
    fv_report_value(x, "cost", FV_FOUND_REAL, result.weight);
    fv_report_value(x, "length", FV_FOUND_INTEGER, result.route.width);
    return fv_scope_keep(x, scope, result.route);
}

/* A route of more points is sampled evenly. */
static void report_points(FvExec *x, const int32_t *route, int length, int width)
{
    int count = FV_MIN(length, MOST_POINTS);
    double *points = fv_host_scratch(x, sizeof *points * 2 * count);
    for (int64_t i = 0; fv_is_live(x) && i < count; i++) {
        div_t at = div(route[length - 1 - i * (length - 1) / FV_MAX(count - 1, 1)], width);
        points[2 * i] = at.rem;
        points[2 * i + 1] = at.quot;
    }
    FvImage table = fv_upload(x, fv_planar(fv_shape(2, count, 1, FV_F64), points));
    fv_report(x, "points", FV_FOUND_INTEGER, FV_FOUND_TABLE, table);
    fv_report_value(x, "truncated", FV_FOUND_FLAG, count < length);
}

/* A histogram of the route's pixel numbers is an image of it. It leaves out 0, so each gets 1
 * more. */
static FvImage mask_of(FvExec *x, FvImage in, int32_t *route, int length)
{
    for (int i = 0; fv_is_live(x) && i < length; i++)
        route[i]++;
    FvImage visits = fv_workspace(x, fv_shape((int)fv_pixel_count(in) + 1, 1, 1, FV_F64));
    fv_region_stats(x, visits, fv_upload(x, fv_planar(fv_shape(length, 1, 1, FV_I32), route)),
                    (FvImage){0}, 1);
    FvImage mask = fv_planar(fv_shape(in.width, in.height, 1, FV_F64),
                             fv_window(visits, 1, 0, visits.width - 1, 1).data);
    return fv_copy(x, fv_new(x, fv_mask_shape(in)), mask);
}

static FvImage draw(FvExec *x, FvImage in, FvImage mask, const Path *a)
{
    static const double red[] = {1, 0, 0};
    int colors = fv_color_count(in), side = 2 * a->radius + 1;
    if (a->radius > 0)
        mask = fv_rank(x, fv_new(x, mask), mask, a->radius, a->radius, side * side - 1,
                       FV_BORDER_ZERO);
    FvList usual = {red, colors == 1 || colors == 3 ? 3 : 1};
    return fv_fill_mask(x, in, mask, fv_given(a->color) ? a->color : usual);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    if (fv_pixel_count(in) >= FV_MAX_VERTICES) {
        fv_fail(x->error, FV_TOO_LARGE, "path takes an image of under %d pixels.", FV_MAX_VERTICES);
        return in;
    }
    FvImage route = find_route(x, in, args);
    if (fv_failed(x->error))
        return in;
    int32_t *pixels = fv_host_scratch(x, fv_image_bytes(route));
    fv_download(x, pixels, route);
    fv_wait(x);
    report_points(x, pixels, route.width, in.width);
    return draw(x, in, mask_of(x, in, pixels, route.width), args);
}

const FvOpDef fv_op_path = {
    .name = "path",
    .summary =
        "Draws the cheapest path between two points, where a step costs its length times its "
        "pixels' mean luma, and reports its cost, its length in pixels, and up to 100,000 "
        "points (x, y) along it",
    FV_PARAMS(Path, params),
    FV_EXAMPLES("path:radius=1", "invert/path:connectivity=4,color=0:0:1"),
    .takes = FV_TAKES_IMAGES,
    .check = check,
    .run = run,
};
