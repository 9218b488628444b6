#include "ops/common/images.h"
#include "ops/common/labels.h"
#include "ops/op.h"

/* Each request is granted the memory for its limit, so by default that follows the image. */
enum { USUAL_LIMIT = 250000, PIXELS_A_LABEL = 16, GREATEST_LIMIT = 1 << 24 };

typedef struct {
    FvImage intensity;
    int limit;
} Regions;

static const FvParam params[] = {
    FV_OPTIONAL_IMAGE(Regions, intensity, FV_OPERAND,
                      "An image of the same size, whose luma gives each region a mean"),
    FV_OPTIONAL_INTEGER(Regions, limit, 1, GREATEST_LIMIT,
                        "The highest label. Without it, 250,000 or a sixteenth of the pixels, "
                        "whichever is more"),
};

static const FvField fields[] = {
    {"label", FV_FOUND_INTEGER, 1}, {"area", FV_FOUND_INTEGER, 1}, {"bbox", FV_FOUND_INTEGER, 4},
    {"centroid", FV_FOUND_REAL, 2}, {"mean", FV_FOUND_REAL, 1},
};

static int highest_label(FvExec *x, FvImage labels, int limit)
{
    const double *moments = fv_read(x, fv_moments(x, labels));
    if (moments && moments[FV_MOMENT_MAX] > limit)
        fv_fail_parameter(x->error, FV_UNUSABLE, "limit",
                          "The labels go up to %.0f, and limit is %d. Raise it, to at most %d, or "
                          "put despeckle before label.",
                          moments[FV_MOMENT_MAX], limit, GREATEST_LIMIT);
    return moments ? (int)FV_CLAMP(moments[FV_MOMENT_MAX], 0, limit) : limit;
}

/* The finest in which no sum of these values can overflow. */
static double unit_for(FvExec *x, FvImage values)
{
    const double *moments = fv_read(x, fv_moments(x, values));
    if (!moments || moments[FV_MOMENT_COUNT] == 0)
        return 1;
    int exponent;
    frexp(fmax(-moments[FV_MOMENT_MIN], moments[FV_MOMENT_MAX]) * moments[FV_MOMENT_COUNT],
          &exponent);
    return ldexp(1, exponent - 62);
}

/* Writes the record of one column of the table, and returns where the next begins. */
static double *write_record(double *record, const double *stats, int columns, int label,
                            bool has_mean)
{
    double of[FV_REGION_STATS];
    for (int row = 0; row < FV_REGION_STATS; row++)
        of[row] = stats[row * columns + label];
    *record++ = label;
    *record++ = of[FV_REGION_AREA];
    *record++ = of[FV_REGION_LEFT];
    *record++ = of[FV_REGION_TOP];
    *record++ = of[FV_REGION_RIGHT] - of[FV_REGION_LEFT];
    *record++ = of[FV_REGION_BOTTOM] - of[FV_REGION_TOP];
    *record++ = of[FV_REGION_SUM_X] / of[FV_REGION_AREA];
    *record++ = of[FV_REGION_SUM_Y] / of[FV_REGION_AREA];
    if (has_mean)
        *record++ = of[FV_REGION_FINITE] > 0 ? of[FV_REGION_SUM] / of[FV_REGION_FINITE] : NAN;
    return record;
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Regions *a = args;
    FvImage values = a->intensity;
    bool has_mean = fv_given(values);
    FvImage labels = fv_as_labels(x, in, false);
    if (fv_failed(x->error) || (has_mean && !fv_check_size(x, in, values, "intensity")))
        return in;

    values = fv_luma_image(x, values);
    size_t usual = FV_CLAMP(fv_pixel_count(in) / PIXELS_A_LABEL, USUAL_LIMIT, GREATEST_LIMIT);
    int limit = fv_given(a->limit) ? a->limit : (int)usual;
    int columns = highest_label(x, labels, limit) + 1;
    FvImage table = fv_workspace(x, fv_shape(columns, FV_REGION_STATS, 1, FV_F64));
    const double *stats =
        fv_read(x, fv_region_stats(x, table, labels, values, has_mean ? unit_for(x, values) : 1));
    int count = stats ? 0 : (int)FV_MIN(fv_pixel_count(in), (size_t)limit);
    for (int label = 1; stats && label < columns; label++)
        count += stats[FV_REGION_AREA * columns + label] > 0;

    fv_report_value(x, "count", FV_FOUND_INTEGER, count);
    double *record = fv_report_records(x, "regions", fields, FV_COUNT(fields) - !has_mean, count);
    for (int label = 1; stats && record && label < columns; label++)
        if (stats[FV_REGION_AREA * columns + label] > 0)
            record = write_record(record, stats, columns, label, has_mean);
    return in;
}

const FvOpDef fv_op_regions = {
    .name = "regions",
    .summary = "Reports the count of regions, and each one's label, area, bbox (x, y, width, "
               "height), centroid (x, y) and mean",
    FV_PARAMS(Regions, params),
    FV_EXAMPLES("gray/threshold/label/regions", "threshold/label/regions:intensity=image"),
    .measures = true,
    .takes = FV_TAKES_LABELS,
    .run = run,
};
