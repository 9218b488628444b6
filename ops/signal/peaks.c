/* A signal's peaks as scipy.signal.find_peaks has them, and an image's local maxima. Only the list
 * of those that are high enough comes to the host. */
#include "ops/arithmetic/complex.h"
#include "ops/common/images.h"
#include "ops/common/range.h"
#include "ops/morphology/extreme.h"
#include "ops/op.h"
#include "ops/signal/axis.h"

enum { MOST_CANDIDATES = 1 << 22, MOST_IMAGE_DISTANCE = 500 };
enum { HEIGHT = FV_POINT_VALUES, PROMINENCE, LIST_ROWS };
#define OTHER_WAYS ", prominence, distance or limit"

typedef struct {
    double height, prominence;
    int distance, limit;
} Peaks;

static const FvParam params[] = {
    FV_OPTIONAL_REAL(Peaks, height, -FV_MAX_VALUE, FV_MAX_VALUE, "The least value of a peak"),
    FV_REAL(Peaks, prominence, 0, 0, FV_MAX_VALUE,
            "Its least rise above the deepest dip on the way to higher ground; in an image, above "
            "the lowest pixel within distance"),
    FV_INTEGER(Peaks, distance, 1, 1, FV_MAX_SIDE,
               "Of two peaks that are nearer than this, the lower goes; in an image, the radius of "
               "the square in which a peak is highest (to 500)"),
    FV_INTEGER(Peaks, limit, 100000, 1, MOST_CANDIDATES, "More peaks than this are an error"),
};

/* Two channels: the luma, and its prominence, which is 0 but at a peak. */
static FvImage with_prominence(FvExec *x, FvImage in, int distance)
{
    FvImage both = fv_floats(x, fv_shape(in.width, in.height, 2, FV_F32));
    FvImage luma = fv_channel(both, 0), prominence = fv_channel(both, 1);
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    fv_map_value(p, luma, fv_load_luma(p, in));
    if (in.height == 1) {
        fv_prominence(x, prominence, luma);
    } else {
        FvElement square = {distance, FV_SQUARE, .border = FV_BORDER_NEAREST};
        FvImage src = in.channels == 1 ? in : luma;
        FvValue most = fv_sample(p, fv_dilate(x, fv_exact_scratch(x, src), src, square), 0);
        FvValue least = fv_sample(p, fv_erode(x, fv_exact_scratch(x, src), src, square), 0);
        FvValue own = fv_sample(p, src, 0);
        fv_map_value(p, prominence,
                     fv_select(p, fv_sub(p, most, own), fv_const(p, 0), fv_sub(p, own, least)));
    }
    fv_scope_end(x, scope);
    return both;
}

/* Whether a float is at least `least`, as that float would be printed. */
static FvValue reaches(FvProgram *p, FvValue value, double least)
{
    return fv_greater(p, value, fv_const(p, nextafterf((float)least, -INFINITY)));
}

static FvImage mark(FvExec *x, FvImage both, double height, double prominence)
{
    FvProgram *p = fv_program(x);
    FvValue rise = fv_sample(p, both, 1);
    FvValue is_peak =
        prominence > 1e-30 ? reaches(p, rise, prominence) : fv_greater(p, rise, fv_const(p, 0));
    if (fv_given(height))
        is_peak = fv_mul(p, is_peak, reaches(p, fv_sample(p, both, 0), height));
    return fv_map_value(p, fv_new(x, fv_shape(both.width, both.height, 1, FV_U8)), is_peak);
}

typedef struct {
    const double *rows; /* LIST_ROWS of them; NULL where the run is not live */
    int count;
} List;

static const double *row_of(List list, int row)
{
    return list.rows + (size_t)row * list.count;
}

static void refuse_count(FvExec *x, double count, int most, const char *more_ways)
{
    fv_fail(x->error, FV_UNUSABLE,
            "There are %.0f peaks, and the limit is %d. Smooth first, or raise height%s.", count,
            most, more_ways);
}

static List list_marked(FvExec *x, FvImage marks, FvImage both, int room, const char *more_ways)
{
    room = (int)FV_MIN(fv_pixel_count(marks), (size_t)room);
    FvImage points = fv_workspace(x, fv_shape(room, 1, LIST_ROWS, FV_F64));
    FvImage counted = fv_workspace(x, fv_shape(1, 1, 1, FV_F64));
    fv_compact(x, points, counted, marks, both);
    const double *count = fv_read(x, counted);
    if (count && *count > room)
        refuse_count(x, *count, room, more_ways);
    List list = {NULL, count ? (int)FV_MIN(*count, room) : room};
    if (list.count)
        list.rows = fv_read(x, fv_window(points, 0, 0, list.count, 1));
    return list;
}

/* Keeps the highest peak, drops those near it, and so on, in one sweep: it climbs from each peak to
 * a higher one nearby until there is none, and then settles the steps of that climb from the top.
 */
static void suppress_near_peaks(bool *kept, List list, int distance)
{
    const double *xs = row_of(list, FV_POINT_X), *heights = row_of(list, HEIGHT);
    for (int first = 0, next = 0; first < list.count; first = next) {
        int top = first;
        for (; next < list.count && xs[next] - xs[top] < distance; next++) {
            kept[next] = heights[next] >= heights[top];
            top = kept[next] ? next : top;
        }
        for (int i = top - 1; i >= first; i--) {
            kept[i] = kept[i] && xs[top] - xs[i] >= distance;
            top = kept[i] ? i : top;
        }
    }
}

/* The peaks of one image or one channel: those of the list that are kept. */
typedef struct {
    List list;
    bool *kept;
    int count;
} Found;

static Found find(FvExec *x, FvImage in, const Peaks *a)
{
    /* As in SciPy, a peak that lacks prominence still crowds out its lower neighbors. */
    bool suppresses = in.height == 1 && a->distance > 2;
    FvImage both = with_prominence(x, in, a->distance);
    FvImage marks = mark(x, both, a->height, suppresses ? 0 : a->prominence);
    List list = list_marked(x, marks, both, suppresses ? MOST_CANDIDATES : a->limit,
                            suppresses ? ", or leave out distance" : OTHER_WAYS);
    fv_release(x, both, (FvImage){0});
    bool *kept = fv_host_scratch(x, (size_t)list.count + 1);
    int count = fv_is_live(x) ? 0 : FV_MIN(list.count, a->limit);
    if (list.rows && kept && suppresses)
        suppress_near_peaks(kept, list, a->distance);
    for (int i = 0; list.rows && kept && i < list.count; i++) {
        kept[i] = !suppresses || (kept[i] && row_of(list, PROMINENCE)[i] >= (float)a->prominence);
        count += kept[i];
    }
    return (Found){list, kept, count};
}

/* What a record has between x and the height, and after the prominence. */
typedef enum { NO_PLACE, ROW, CHANNEL } Place;
typedef enum { NO_UNIT, SECONDS, HERTZ } Unit;

static Unit unit_of(const FvDescription *description, FvImage src)
{
    if (!description->rate || src.kind != FV_SIGNAL)
        return NO_UNIT;
    return !description->bins.length              ? SECONDS
           : description->bins.count == src.width ? HERTZ
                                                  : NO_UNIT;
}

static double *report_records(FvExec *x, Place place, Unit unit, int count)
{
    FvField fields[5] = {{"x", FV_FOUND_INTEGER, 1}}, *next = fields + 1;
    if (place != NO_PLACE)
        *next++ = (FvField){place == ROW ? "y" : "channel", FV_FOUND_INTEGER, 1};
    *next++ = (FvField){"height", FV_FOUND_REAL, 1};
    *next++ = (FvField){"prominence", FV_FOUND_REAL, 1};
    if (unit != NO_UNIT)
        *next++ = (FvField){unit == SECONDS ? "time" : "frequency", FV_FOUND_REAL, 1};
    return fv_report_records(x, "peaks", fields, (int)(next - fields), count);
}

/* Returns where the next record begins. */
static double *write_records(double *record, Found found, Place place, int channel, Unit unit,
                             const FvDescription *description)
{
    for (int i = 0; found.list.rows && found.kept && record && i < found.list.count; i++) {
        if (!found.kept[i])
            continue;
        double position = *record++ = row_of(found.list, FV_POINT_X)[i];
        if (place != NO_PLACE)
            *record++ = place == ROW ? row_of(found.list, FV_POINT_Y)[i] : channel;
        *record++ = row_of(found.list, HEIGHT)[i];
        *record++ = row_of(found.list, PROMINENCE)[i];
        if (unit == SECONDS)
            *record++ = position / description->rate;
        else if (unit == HERTZ)
            *record++ = fv_bin_frequency(description->bins, position) * description->rate;
    }
    return record;
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Peaks *a = args;
    FvImage src = fv_as_signal(x, in);
    bool has_y = src.height > 1;
    if (has_y && a->distance > MOST_IMAGE_DISTANCE) {
        fv_fail_parameter(x->error, FV_UNUSABLE, "distance", "In an image, distance is at most %d.",
                          MOST_IMAGE_DISTANCE);
        return in;
    }
    fv_check_level(x, in, "height", a->height);
    fv_check_level(x, in, "prominence", a->prominence);
    int channels = src.kind == FV_SIGNAL ? src.channels : 1, count = 0;
    Found found[FV_MAX_CHANNELS];
    for (int c = 0; c < channels; c++) {
        found[c] = find(x, channels > 1 ? fv_channel(src, c) : src, a);
        count += found[c].count;
    }
    if (count > a->limit && fv_is_live(x))
        refuse_count(x, count, a->limit, OTHER_WAYS);
    if (fv_failed(x->error))
        return in;

    Place place = has_y ? ROW : channels > 1 ? CHANNEL : NO_PLACE;
    Unit unit = unit_of(&x->description, src);
    fv_report_value(x, "count", FV_FOUND_INTEGER, count);
    double *record = report_records(x, place, unit, count);
    for (int c = 0; c < channels; c++)
        record = write_records(record, found[c], place, c, unit, &x->description);
    return in;
}

static FvImage run_complex(FvExec *x, FvImage in, const void *args)
{
    FvDescription description = x->description;
    run(x, fv_complex_abs(x, in, NULL), args);
    x->description = description;
    return in;
}

const FvOpDef fv_op_peaks = {
    .name = "peaks",
    .summary = "Reports the count of the luma's peaks, and each one's x, height and prominence; in "
               "an image, y too, and in several columns of samples, its channel. With a rate, also "
               "its time or frequency. Of complex numbers, it takes the magnitude",
    FV_PARAMS(Peaks, params),
    FV_EXAMPLES("gaussian:sigma=3/peaks:distance=10,height=0.5"),
    .measures = true,
    .alpha = FV_WANTS_EITHER,
    .run = run,
    .run_complex = run_complex,
};
