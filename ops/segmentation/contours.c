#include "ops/common/components.h"
#include "ops/common/images.h"
#include "ops/common/range.h"
#include "ops/segmentation/simplify.h"

/* Each request is granted the memory for its limit, so by default that follows the image. */
enum { USUAL_LIMIT = 250000, PIXELS_A_POINT = 4, GREATEST_LIMIT = 1 << 26 };

typedef struct {
    double level, tolerance;
    FvConnectivity connectivity;
    int limit;
    FvImage canvas;
} Contours;

static const FvParam params[] = {
    FV_OPTIONAL_REAL(Contours, level, -FV_MAX_VALUE, FV_MAX_VALUE,
                     "Traces where the luma passes this, between pixels. Without it, each label, "
                     "or what is not 0"),
    FV_REAL(Contours, tolerance, 0, 0, FV_MAX_VALUE,
            "How far a polygon may stray, in pixels, to have fewer points (Douglas-Peucker)"),
    FV_CONNECTIVITY(Contours, FV_EIGHT),
    FV_OPTIONAL_INTEGER(Contours, limit, 4, GREATEST_LIMIT,
                        "The most pixel sides along all outlines. Without it, 250,000 or a quarter "
                        "of the pixels, whichever is more"),
    FV_CANVAS(Contours),
};

static const FvField fields[] = {
    {"label", FV_FOUND_INTEGER, 1},
    {"hole", FV_FOUND_FLAG, 1},
    {"points", FV_FOUND_POINTS, 2},
};

static FvContours outlining(FvExec *x, FvImage in, const Contours *a)
{
    FvContours job = {
        .labels = in, .level = (float)a->level, .diagonals = a->connectivity == FV_EIGHT};
    if (in.type == FV_I32 && !fv_given(a->level))
        return job;
    fv_check_level(x, in, "level", a->level);
    FvImage mask = fv_luma_image(x, in);
    if (fv_given(a->level)) {
        job.values = mask.type == FV_F32 ? mask : fv_copy(x, fv_floats(x, mask), mask);
        FvProgram *p = fv_program(x);
        mask = fv_mask_where(p, in, fv_greater(p, fv_sample(p, mask, 0), fv_const(p, a->level)));
    }
    job.labels = fv_label(x, fv_new(x, fv_retyped(fv_mask_shape(in), FV_I32)),
                          fv_workspace(x, fv_shape(1, 1, 1, FV_F64)), mask, job.diagonals);
    return job;
}

static FvImage new_list(FvExec *x, int length, int channels)
{
    FvImage list = fv_workspace(x, fv_shape(length, 1, channels, FV_F64));
    return fv_interleaved(list, list.data);
}

static void simplify_all(FvExec *x, double *polygon, int count, int point_count, double tolerance)
{
    int *stack = fv_host_scratch(x, ((size_t)point_count + 1) * sizeof *stack);
    if (!polygon || !fv_wait(x))
        return;
    FvPoint *points = (FvPoint *)(polygon + (ptrdiff_t)count * FV_POLYGON_FIELDS);
    for (int i = 0; i < count && (i % 64 || fv_checkpoint(x, 0.9));
         i++, polygon += FV_POLYGON_FIELDS)
        polygon[FV_POLYGON_LENGTH] = fv_simplify(x, points + (ptrdiff_t)polygon[FV_POLYGON_START],
                                                 (int)polygon[FV_POLYGON_LENGTH], tolerance, stack);
}

static FvImage draw_all(FvOverlay *overlay, const double *polygon, int count)
{
    if (!polygon || !fv_wait(overlay->x))
        return fv_overlay_end(overlay);
    const FvPoint *points = (const FvPoint *)(polygon + (ptrdiff_t)count * FV_POLYGON_FIELDS);
    for (int i = 0; i < count; i++, polygon += FV_POLYGON_FIELDS) {
        const FvPoint *own = points + (ptrdiff_t)polygon[FV_POLYGON_START];
        int length = (int)polygon[FV_POLYGON_LENGTH];
        for (int k = 0; k < length && fv_is_live(overlay->x); k++)
            fv_overlay_line(overlay, own[k], own[(k + 1) % length]);
    }
    return fv_overlay_end(overlay);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Contours *a = args;
    size_t pixels = fv_pixel_count(in);
    size_t usual = FV_CLAMP(pixels / PIXELS_A_POINT, (size_t)USUAL_LIMIT, (size_t)GREATEST_LIMIT);
    int limit = (int)FV_MIN(fv_given(a->limit) ? (size_t)a->limit : usual, 4 * pixels);
    FvContours job = outlining(x, in, a);
    FvImage polygons = new_list(x, limit / 4, FV_POLYGON_FIELDS), points = new_list(x, limit, 2);
    const double *counts = fv_read(x, fv_trace_contours(x, polygons, points, &job));
    if (counts && counts[FV_CONTOUR_CRACKS] > limit)
        fv_fail_parameter(x->error, FV_UNUSABLE, "limit",
                          "The outlines run along %.0f pixel sides, and limit is %d. Raise it, or "
                          "smooth the image first, as with gaussian or despeckle.",
                          counts[FV_CONTOUR_CRACKS], limit);
    if (counts) {
        polygons = fv_window(polygons, 0, 0, (int)counts[FV_CONTOUR_POLYGONS], 1);
        points = fv_window(points, 0, 0, (int)counts[FV_CONTOUR_POINTS], 1);
    }

    fv_report_value(x, "count", FV_FOUND_INTEGER, polygons.width);
    double *records = fv_report_polygons(x, "contours", fields, polygons, points);
    if (a->tolerance > 0)
        simplify_all(x, records, polygons.width, points.width, a->tolerance);
    FvOverlay overlay;
    bool draws = fv_overlay_begin(x, &overlay, in, a->canvas);
    return draws ? draw_all(&overlay, records, polygons.width) : in;
}

const FvOpDef fv_op_contours = {
    .name = "contours",
    .summary =
        "Reports the outlines of regions and of their holes: the count, and each one's label, "
        "hole, and points (x, y) as a closed polygon. Those go clockwise around a region, "
        "between its pixels and the next",
    FV_PARAMS(Contours, params),
    FV_EXAMPLES("threshold/despeckle/contours:tolerance=1", "gaussian:sigma=2/contours:level=0.5"),
    .measures = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .run = run,
};
