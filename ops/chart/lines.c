/* A line is drawn as the range of values that it covers in each sliver of a pixel's width, swept by
 * a round pen. So no spike is lost, however many samples share a pixel. */
#include "ops/chart/chart.h"
#include "ops/chart/figure.h"
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/fourier/response.h"

enum { FOLD = 8, FOLDED_LENGTH = 1 << 15, SLIVERS = 3, PEN_SLIVERS = 2, RIGHT_MARGIN = 24 };
enum { SHOWN_DECIBELS = 160 }; /* floats resolve no more */
#define PEN_RADIUS 0.8

/* The least and the greatest finite sample of each `span`; low > high where there is none. */
typedef struct {
    const double *lows, *highs;
    int count;
    double span;
} Envelope;

/* Each pixel of dst takes the extremes of `group` that follow each other in src from `first`. */
static void fold(FvExec *x, FvImage dst, FvImage src, int first, int group)
{
    for (int side = 0; side < 2; side++) {
        FvProgram *p = fv_program(x);
        FvImage groups = fv_window(fv_channel(src, side % src.channels), first, 0, dst.width, 1);
        groups.channels = group;
        groups.c_stride = groups.x_stride;
        groups.x_stride *= group;
        FvValue none = fv_const(p, side ? -INFINITY : INFINITY), extreme = none;
        for (int i = 0; i < group; i++)
            extreme = (side ? fv_max : fv_min)(p, fv_finite_or(p, fv_sample(p, groups, i), none),
                                               extreme);
        fv_map_value(p, fv_channel(dst, side), extreme);
    }
}

static Envelope envelope_of(FvExec *x, FvImage line)
{
    double span = 1;
    do {
        int group = line.width > FOLDED_LENGTH ? FOLD : 1, whole = line.width / group;
        FvImage folded = fv_workspace(x, fv_shape(FV_DIV_UP(line.width, group), 1, 2, FV_F32));
        fold(x, fv_window(folded, 0, 0, whole, 1), line, 0, group);
        if (whole < folded.width)
            fold(x, fv_window(folded, whole, 0, 1, 1), line, whole * group, line.width % group);
        line = folded;
        span *= group;
    } while (line.width > FOLDED_LENGTH);
    const double *lows = fv_read(x, line);
    return (Envelope){lows, lows ? lows + line.width : NULL, lows ? line.width : 0, span};
}

typedef struct {
    double low, high;
} Range;

static const Range nothing = {INFINITY, -INFINITY};

/* A NaN leaves it as it is. */
static void widen(Range *range, double low, double high)
{
    range->low = low < range->low ? low : range->low;
    range->high = high > range->high ? high : range->high;
}

static void widen_between(Range *range, const Envelope *e, double at)
{
    int i = (int)at, next = FV_MIN(i + 1, e->count - 1);
    if (e->lows[i] <= e->highs[i] && e->lows[next] <= e->highs[next])
        widen(range, e->lows[i] + (e->lows[next] - e->lows[i]) * (at - i),
              e->highs[i] + (e->highs[next] - e->highs[i]) * (at - i));
}

static Range range_over(const Envelope *e, double from, double to)
{
    Range range = nothing;
    from = FV_CLAMP(from, 0, e->count - 1);
    to = FV_CLAMP(to, 0, e->count - 1);
    widen_between(&range, e, from);
    widen_between(&range, e, to);
    for (int i = (int)ceil(from); i <= (int)to; i++)
        widen(&range, e->lows[i], e->highs[i]);
    return range;
}

typedef struct {
    const Envelope *envelope;
    double per_sliver; /* of the envelope's entries */
    FvAxis up;
    FvRectangle area;
} Trace;

/* Where the pen begins and ends in each sliver of a column, in rows from the top. */
typedef struct {
    float tops[SLIVERS], bottoms[SLIVERS];
    int first, end;             /* the rows that it touches */
    int first_solid, end_solid; /* and those that it fills */
} Stroke;

static Stroke stroke_at(const Trace *t, int column)
{
    Range values[SLIVERS + 2 * PEN_SLIVERS];
    for (int i = 0, sliver = column * SLIVERS - PEN_SLIVERS; i < FV_COUNT(values); i++, sliver++)
        values[i] = range_over(t->envelope, sliver * t->per_sliver, (sliver + 1) * t->per_sliver);
    int height = t->area.height;
    double scale = height / (t->up.high - t->up.low);
    Stroke s = {.first = height, .end_solid = height};
    for (int i = 0; i < SLIVERS; i++) {
        Range rows = {height, 0};
        for (int j = -PEN_SLIVERS; j <= PEN_SLIVERS; j++) {
            Range r = values[i + j + PEN_SLIVERS];
            double aside = (double)j / SLIVERS,
                   reach = sqrt(PEN_RADIUS * PEN_RADIUS - aside * aside);
            widen(&rows, (t->up.high - r.high) * scale - reach,
                  (t->up.high - r.low) * scale + reach);
        }
        s.tops[i] = (float)FV_MAX(rows.low, 0);
        s.bottoms[i] = (float)FV_MIN(rows.high, height);
        s.first = FV_MIN(s.first, (int)s.tops[i]);
        s.end = FV_MAX(s.end, (int)ceilf(s.bottoms[i]));
        s.first_solid = FV_MAX(s.first_solid, (int)ceilf(s.tops[i]));
        s.end_solid = FV_MIN(s.end_solid, (int)s.bottoms[i]);
    }
    return s;
}

static void draw_trace(const FvFigure *figure, const Trace *t, uint32_t color, float opacity)
{
    for (int column = 0; column < t->area.width; column++) {
        Stroke s = stroke_at(t, column);
        for (int y = s.first, rows; y < s.end; y += rows) {
            float cover = 0, top = (float)y;
            for (int i = 0; i < SLIVERS; i++)
                cover += FV_MAX(FV_MIN(s.bottoms[i], top + 1) - FV_MAX(s.tops[i], top), 0);
            rows = y == s.first_solid ? FV_MAX(s.end_solid - y, 1) : 1;
            fv_figure_blend(figure, (FvRectangle){t->area.left + column, t->area.top + y, 1, rows},
                            color, cover / SLIVERS * opacity);
        }
    }
}

/* With frequency 0 in the middle. A magnitude of 0 lies on the floor, so that the line goes on. */
static FvImage decibels_of(FvExec *x, FvImage spectrum)
{
    FvImage decibels = fv_floats(x, spectrum);
    for (int c = 0; c < spectrum.channels; c++) {
        FvProgram *p = fv_program(x);
        FvValue level = fv_scale(p, fv_log(p, fv_squared_magnitude(p, spectrum, c)), 10 / M_LN10);
        FvImage levels = fv_map_value(p, fv_channel(decibels, c), level);
        FvImage peak = fv_moment(fv_moments(x, levels), FV_MOMENT_MAX);
        p = fv_program(x);
        FvValue least = fv_sub(p, fv_sample(p, peak, 0), fv_const(p, SHOWN_DECIBELS));
        fv_map_value(p, levels, fv_max(p, least, fv_sample(p, levels, 0)));
    }
    return fv_center_spectrum(x, fv_floats(x, spectrum), decibels);
}

static FvAxis x_axis(FvImage signal, FvBins bins, double rate)
{
    double last = FV_MAX(signal.width - 1, 1), unit = rate ? rate : 1;
    if (signal.type == FV_C64)
        bins = (FvBins){signal.width, -(signal.width / 2), signal.width, false};
    if (!bins.length)
        return (FvAxis){0, last / unit, rate ? "seconds" : "sample", !rate};
    if (bins.count != signal.width)
        return (FvAxis){0, last, "sample", true};
    return (FvAxis){bins.first * unit / bins.length, (bins.first + last) * unit / bins.length,
                    rate ? "Hz" : "cycles a sample", false};
}

static FvAxis upright_axis(const Envelope *envelopes, int count, const char *title)
{
    Range all = nothing;
    for (const Envelope *e = envelopes; e < envelopes + count; e++)
        for (int i = 0; i < e->count; i++)
            widen(&all, e->lows[i], e->highs[i]);
    if (all.low > all.high)
        all = (Range){0, 0};
    double margin = all.low < all.high ? (all.high - all.low) / 20
                    : all.low          ? fabs(all.low) / 10
                                       : 1;
    return (FvAxis){all.low - margin, all.high + margin, title, false};
}

FvImage fv_chart_lines(FvExec *x, FvImage signal, FvChart chart)
{
    static const uint32_t colors[] = {0x1f6fc4, 0xe8801a, 0x2a9d4a, 0xd63a3a, 0x8a5fc0, 0x60666e};
    static const uint32_t red_green_blue[] = {0xd63a3a, 0x2a9d4a, 0x1f6fc4};
    FvImage lines = fv_colors(signal);
    if (signal.type == FV_C64)
        lines = decibels_of(x, lines);
    Envelope envelopes[FV_MAX_CHANNELS];
    for (int c = 0; c < lines.channels; c++)
        envelopes[c] = envelope_of(x, fv_channel(lines, c));

    FvAxis up = upright_axis(envelopes, lines.channels, signal.type == FV_C64 ? "dB" : "");
    FvFigure figure =
        fv_figure(x, chart, x_axis(signal, x->description.bins, chart.rate), up, RIGHT_MARGIN);
    for (int c = 0; c < lines.channels && fv_is_live(x); c++) {
        double entries = (signal.width - 1) / envelopes[c].span;
        Trace trace = {&envelopes[c], entries / (figure.area.width * SLIVERS), up, figure.area};
        draw_trace(&figure, &trace,
                   lines.channels == 3 ? red_green_blue[c] : colors[c % FV_COUNT(colors)],
                   lines.channels > 1 ? 0.8f : 1);
    }
    return fv_figure_upload(x, &figure);
}
