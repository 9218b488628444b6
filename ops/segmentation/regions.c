#include "ops/common/images.h"
#include "ops/common/labels.h"
#include "ops/morphology/distance.h"
#include "ops/op.h"
#include "ops/segmentation/shape.h"

/* Each request is granted the memory for its limit, so by default that follows the image. */
enum { USUAL_LIMIT = 250000, PIXELS_A_LABEL = 16, GREATEST_LIMIT = 1 << 24 };
enum { LONGEST_SIDE = 1 << 16 }; /* past it, the sums of squared coordinates may overflow */

typedef struct {
    FvImage intensity;
    int limit;
} Regions;

static const FvParam params[] = {
    FV_OPTIONAL_IMAGE(Regions, intensity, FV_OPERAND,
                      "An image of the same size, whose luma gives each region a mean, and whose "
                      "colors each a sum, mean, min and max"),
    FV_OPTIONAL_INTEGER(
        Regions, limit, 1, GREATEST_LIMIT,
        "The highest label. Without it, 250,000 or a sixteenth of a plane image's pixels, "
        "whichever is more"),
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

/* The tables of `region_stats`, on the host. All are NULL where the run is not live. */
typedef struct {
    int columns;
    const double *all;                       /* with the luma's values */
    const double *channels[FV_MAX_CHANNELS]; /* the rows before FV_REGION_RIGHT */
    int channel_count;
    bool is_volume, has_shapes;
    bool is_brief; /* the fields up to `mean`, from the rows before FV_REGION_SUM_XX */
    FvVoxel voxel;
} Tables;

static int row_count(const Tables *tables)
{
    return tables->is_brief ? FV_REGION_SUM_XX : FV_REGION_STATS;
}

static const double *measure(FvExec *x, FvImage labels, FvImage values, int columns, int rows)
{
    FvImage table = fv_workspace(x, fv_shape(columns, rows, 1, FV_F64));
    double unit = fv_given(values) ? unit_for(x, values) : 1;
    return fv_read(x, fv_region_stats(x, table, labels, values, unit));
}

/* Takes one record's fields as they come, and so also tells which there are. */
typedef struct {
    FvField fields[FV_MAX_FIELDS];
    int field_count, numbers;
    double *next; /* or NULL */
} Record;

static void put_list(Record *record, const char *name, FvFindingType type, const double *values,
                     int count)
{
    record->fields[record->field_count++] = (FvField){name, type, count};
    record->numbers += count;
    for (int i = 0; record->next && i < count; i++)
        *record->next++ = values[i];
}

static void put(Record *record, const char *name, double value)
{
    put_list(record, name, FV_FOUND_REAL, &value, 1);
}

static void read_column(double *stats, const double *table, int columns, int label, int rows)
{
    for (int row = 0; row < rows; row++)
        stats[row] = table ? table[(size_t)row * columns + label] : 1;
}

static double mean_of(const double *stats)
{
    return stats[FV_REGION_FINITE] > 0 ? stats[FV_REGION_SUM] / stats[FV_REGION_FINITE] : NAN;
}

static void put_shape(Record *record, const Tables *tables, const double *stats)
{
    FvRegionShape shape = fv_region_shape_of(stats, tables->voxel, tables->is_volume);
    if (!tables->has_shapes)
        shape.major = shape.minor = shape.eccentricity = shape.orientation = NAN;
    put(record, "equivalent_diameter", shape.diameter);
    put(record, "axis_major_length", shape.major);
    put(record, "axis_minor_length", shape.minor);
    if (tables->is_volume)
        return;
    put(record, "perimeter", shape.perimeter);
    put(record, "eccentricity", shape.eccentricity);
    put(record, "orientation", shape.orientation);
}

static void put_intensities(Record *record, const Tables *tables, int label)
{
    static const char *const names[] = {"intensity_sum", "intensity_mean", "intensity_min",
                                        "intensity_max"};
    double values[FV_COUNT(names)][FV_MAX_CHANNELS], stats[FV_REGION_RIGHT];
    for (int c = 0; c < tables->channel_count; c++) {
        read_column(stats, tables->channels[c], tables->columns, label, FV_REGION_RIGHT);
        values[0][c] = stats[FV_REGION_SUM];
        values[1][c] = mean_of(stats);
        values[2][c] = stats[FV_REGION_FINITE] > 0 ? stats[FV_REGION_LEAST] : NAN;
        values[3][c] = stats[FV_REGION_FINITE] > 0 ? stats[FV_REGION_GREATEST] : NAN;
    }
    for (int i = 0; tables->channel_count && i < FV_COUNT(names); i++)
        put_list(record, names[i], FV_FOUND_BY_CHANNEL, values[i], tables->channel_count);
}

static void put_region(Record *record, const Tables *tables, int label)
{
    static const int sums[] = {FV_REGION_SUM_X, FV_REGION_SUM_Y, FV_REGION_SUM_Z};
    double stats[FV_REGION_STATS] = {0};
    read_column(stats, tables->all, tables->columns, label, row_count(tables));
    int axes = tables->is_volume ? 3 : 2;
    double box[2 * FV_SPATIAL_AXES], centroid[FV_SPATIAL_AXES], scaled[FV_SPATIAL_AXES];
    double size = stats[FV_REGION_AREA];
    for (int a = 0; a < axes; a++) {
        box[a] = stats[FV_REGION_LEFT + a];
        box[axes + a] = stats[FV_REGION_RIGHT + a] - box[a];
        centroid[a] = stats[sums[a]] / stats[FV_REGION_AREA];
        scaled[a] = centroid[a] * tables->voxel.sides[a];
        size *= tables->voxel.sides[a];
    }
    record->field_count = record->numbers = 0;
    put_list(record, "label", FV_FOUND_INTEGER, &(double){label}, 1);
    put_list(record, "area", FV_FOUND_INTEGER, &stats[FV_REGION_AREA], 1);
    put_list(record, "bbox", FV_FOUND_INTEGER, box, 2 * axes);
    put_list(record, "centroid", FV_FOUND_REAL, centroid, axes);
    if (tables->channel_count)
        put(record, "mean", mean_of(stats));
    if (tables->is_brief)
        return;
    if (tables->voxel.is_known) {
        put(record, tables->is_volume ? "volume_um3" : "area_um2", size);
        put_list(record, "centroid_um", FV_FOUND_REAL, scaled, axes);
    }
    put_shape(record, tables, stats);
    put_intensities(record, tables, label);
}

static Record blank_record(Tables tables, bool is_brief)
{
    Record record = {0};
    tables.is_brief = is_brief;
    put_region(&record, &tables, 0);
    return record;
}

/* Few images come near the limit, so the memory for that many brief records serves for the full
 * records of fewer. Returns how many. */
static int room_for_full_records(Tables tables, int limit)
{
    int64_t numbers = (int64_t)FV_MAX(limit, USUAL_LIMIT) * blank_record(tables, true).numbers;
    return (int)FV_MIN(numbers / blank_record(tables, false).numbers, limit);
}

static void measure_all(FvExec *x, Tables *tables, FvImage labels, FvImage intensity)
{
    int columns = tables->columns;
    tables->all = measure(x, labels, fv_luma_image(x, intensity), columns, row_count(tables));
    for (int c = 0; c < tables->channel_count && !tables->is_brief; c++)
        tables->channels[c] = intensity.channels == 1 ? tables->all
                                                      : measure(x, labels, fv_channel(intensity, c),
                                                                columns, FV_REGION_RIGHT);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Regions *a = args;
    FvImage labels = fv_as_labels(x, in, false), intensity = a->intensity;
    if (fv_failed(x->error) ||
        (fv_given(intensity) && !fv_check_size(x, in, intensity, "intensity")))
        return in;

    Tables tables = {
        .channel_count = fv_given(intensity) ? fv_color_count(intensity) : 0,
        .is_volume = fv_is_volume(in),
        .has_shapes = FV_MAX(FV_MAX(in.width, in.height), in.depth) <= LONGEST_SIDE,
        .voxel = fv_measuring_voxel(x, in),
    };
    size_t usual = FV_CLAMP(fv_pixel_count(in) / PIXELS_A_LABEL, USUAL_LIMIT, GREATEST_LIMIT);
    int limit = fv_given(a->limit) ? a->limit : tables.is_volume ? USUAL_LIMIT : (int)usual;
    int room = room_for_full_records(tables, limit), highest = highest_label(x, labels, limit);
    tables.columns = (fv_is_live(x) ? highest : room) + 1;
    tables.is_brief = tables.columns > room + 1;
    Record record = blank_record(tables, tables.is_brief);
    measure_all(x, &tables, labels, intensity);

    const double *areas = tables.all; /* the first row */
    int count = areas ? 0 : (int)FV_MIN(fv_pixel_count(in), (size_t)room);
    for (int label = 1; areas && label < tables.columns; label++)
        count += areas[label] > 0;
    fv_report_value(x, "count", FV_FOUND_INTEGER, count);
    fv_report_text(x, "unit", tables.voxel.is_known ? "um" : "pixel");
    if (tables.is_brief || !fv_is_live(x))
        fv_report_value(x, "truncated", FV_FOUND_FLAG, true);
    record.next = fv_report_records(x, "regions", record.fields, record.field_count, count);
    for (int label = 1; areas && record.next && label < tables.columns; label++)
        if (areas[label] > 0)
            put_region(&record, &tables, label);
    return in;
}

const FvOpDef fv_op_regions = {
    .name = "regions",
    .summary = "Reports the count of regions, and each one's label, area, bbox (x, y, width, "
               "height), centroid (x, y), shape and intensities, as scikit-image's regionprops; "
               "with a scale, its size and shape in micrometers",
    FV_PARAMS(Regions, params),
    FV_EXAMPLES("gray/threshold/label/regions", "threshold/label/regions:intensity=image"),
    .measures = true,
    .takes = FV_TAKES_LABELS,
    .volumes = FV_IN_3D,
    .run = run,
};
