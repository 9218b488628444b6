#include "ops/common/images.h"
#include "ops/op.h"

/* Every request is granted the memory for this many, or for one a pixel. */
enum { MOST_LABELS = 100000 };

typedef struct {
    FvImage intensity;
} Regions;

static const FvParam params[] = {
    FV_OPTIONAL_IMAGE(Regions, intensity,
                      "A picture of the same size, whose luma gives each region a mean"),
};

static const FvField fields[] = {
    {"label", FV_FOUND_INTEGER, 1}, {"area", FV_FOUND_INTEGER, 1}, {"bbox", FV_FOUND_INTEGER, 4},
    {"centroid", FV_FOUND_REAL, 2}, {"mean", FV_FOUND_REAL, 1},
};

static int highest_label(FvExec *x, FvImage labels)
{
    const double *moments = fv_read(x, fv_moments(x, labels));
    if (moments && moments[FV_MOMENT_MAX] > MOST_LABELS)
        fv_fail(x->error, FV_UNUSABLE,
                "The labels go up to %.0f, and regions takes at most %d. Put despeckle before "
                "label, or crop.",
                moments[FV_MOMENT_MAX], MOST_LABELS);
    return moments ? (int)FV_CLAMP(moments[FV_MOMENT_MAX], 0, MOST_LABELS) : MOST_LABELS;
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

/* Writes the record of one column of the tally, and returns where the next begins. */
static double *write_record(double *record, const double *tally, int columns, int label,
                            bool has_mean)
{
    double of[FV_TALLIES];
    for (int row = 0; row < FV_TALLIES; row++)
        of[row] = tally[row * columns + label];
    *record++ = label;
    *record++ = of[FV_TALLY_AREA];
    *record++ = of[FV_TALLY_LEFT];
    *record++ = of[FV_TALLY_TOP];
    *record++ = of[FV_TALLY_RIGHT] - of[FV_TALLY_LEFT];
    *record++ = of[FV_TALLY_BOTTOM] - of[FV_TALLY_TOP];
    *record++ = of[FV_TALLY_SUM_X] / of[FV_TALLY_AREA];
    *record++ = of[FV_TALLY_SUM_Y] / of[FV_TALLY_AREA];
    if (has_mean)
        *record++ = of[FV_TALLY_FINITE] > 0 ? of[FV_TALLY_SUM] / of[FV_TALLY_FINITE] : NAN;
    return record;
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    FvImage values = ((const Regions *)args)->intensity;
    bool has_mean = fv_given(values);
    if (in.kind != FV_LABELS)
        fv_fail(x->error, FV_UNUSABLE,
                "regions needs labels. Put label before it, or send an int32 NPY file.");
    if (fv_failed(x->error) || (has_mean && !fv_check_size(x, in, values, "intensity")))
        return in;

    values = fv_luma_image(x, values);
    int columns = highest_label(x, in) + 1;
    FvImage table = fv_workspace(x, fv_shape(columns, FV_TALLIES, 1, FV_F64));
    const double *tally =
        fv_read(x, fv_tally(x, table, in, values, has_mean ? unit_for(x, values) : 1));
    int count = tally ? 0 : (int)FV_MIN(fv_pixel_count(in), (size_t)MOST_LABELS);
    for (int label = 1; tally && label < columns; label++)
        count += tally[FV_TALLY_AREA * columns + label] > 0;

    fv_report_value(x, "count", FV_FOUND_INTEGER, count);
    double *record = fv_report_records(x, "regions", fields, FV_COUNT(fields) - !has_mean, count);
    for (int label = 1; tally && record && label < columns; label++)
        if (tally[FV_TALLY_AREA * columns + label] > 0)
            record = write_record(record, tally, columns, label, has_mean);
    return in;
}

const FvOpDef fv_op_regions = {
    .name = "regions",
    .summary = "Reports the count of regions, and each one's label, area, bbox (x, y, width, "
               "height), centroid (x, y) and mean. Labels may go up to 100,000",
    FV_PARAMS(Regions, params),
    FV_EXAMPLES("gray/threshold/label/regions", "threshold/label/regions:intensity=image"),
    .measures = true,
    .takes = FV_TAKES_LABELS,
    .run = run,
};
