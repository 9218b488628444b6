#include "ops/chart/figure.h"

#include "ops/chart/font.h"

#include <stdio.h>
#include <string.h>

enum { TEXT_COLOR = 0x30343a, FRAME_COLOR = 0x8a9099, GRID_COLOR = 0xe7e9ec };
enum { TICK = 4, GAP = 4, TOP_MARGIN = 30, BOTTOM_MARGIN = 46, EDGE = 12, MOST_TICKS = 24 };

void fv_figure_blend(const FvFigure *figure, FvRectangle area, uint32_t color, float cover)
{
    const FvImage image = figure->image;
    int right = FV_MIN(area.left + area.width, image.width);
    int bottom = FV_MIN(area.top + area.height, image.height);
    uint32_t share = (uint32_t)lrintf(cover * 256);
    for (int y = FV_MAX(area.top, 0); y < bottom; y++)
        for (ptrdiff_t x = FV_MAX(area.left, 0); x < right; x++) {
            uint8_t *pixel = (uint8_t *)image.data + y * image.y_stride + x * 3;
            for (int c = 0; c < 3; c++)
                pixel[c] = (uint8_t)(((color >> (16 - 8 * c) & 255) * share +
                                      pixel[c] * (256 - share) + 128) >>
                                     8);
        }
}

static void fill(const FvFigure *figure, FvRectangle area, uint32_t color)
{
    fv_figure_blend(figure, area, color, 1);
}

static int text_width(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += fv_glyph(*text)->advance;
    return width;
}

static void write_text(const FvFigure *figure, int left, int baseline, const char *text)
{
    for (; *text; left += fv_glyph(*text++)->advance) {
        const FvGlyph *glyph = fv_glyph(*text);
        for (int i = 0; glyph->cover[i]; i++) {
            int level = glyph->cover[i] - (glyph->cover[i] > '9' ? 'a' - 10 : '0');
            FvRectangle pixel = {left + i % glyph->width, baseline + glyph->top + i / glyph->width,
                                 1, 1};
            fv_figure_blend(figure, pixel, TEXT_COLOR, (float)level / 15);
        }
    }
}

typedef struct {
    int count, widest;
    int positions[MOST_TICKS]; /* in pixels from the axis's low end */
    char labels[MOST_TICKS][32];
} Ticks;

/* 1, 2 or 5 times a power of ten, and at least `least`. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least))), share = least / power;
    return power * (share <= 1 ? 1 : share <= 2 ? 2 : share <= 5 ? 5 : 10);
}

static void write_label(char *label, size_t capacity, double value, double step, double largest)
{
    int last = (int)floor(log10(step) + 1e-9), first = (int)floor(log10(largest) + 1e-9);
    if (value == 0)
        snprintf(label, capacity, "0");
    else if (first >= -4 && first < 9)
        snprintf(label, capacity, "%.*f", FV_MAX(-last, 0), value);
    else
        snprintf(label, capacity, "%.*g", FV_MAX(first - last + 1, 1), value);
}

static Ticks ticks_of(FvAxis axis, int length, int spacing)
{
    double span = axis.high - axis.low, largest = fmax(-axis.low, axis.high);
    double step = round_step(span / FV_CLAMP(length / spacing, 2, MOST_TICKS - 2));
    if (floor(axis.high / step) <= ceil(axis.low / step)) /* one number alone gives no scale */
        step = round_step(step / 3);
    step = axis.is_whole ? fmax(step, 1) : step;
    Ticks ticks = {0};
    for (double first = ceil(axis.low / step - 1e-9); ticks.count < MOST_TICKS; ticks.count++) {
        double value = (first + ticks.count) * step;
        if (value > axis.high + 1e-9 * step)
            break;
        char *label = ticks.labels[ticks.count];
        write_label(label, sizeof ticks.labels[0], value, step, largest);
        ticks.widest = FV_MAX(ticks.widest, text_width(label));
        ticks.positions[ticks.count] =
            FV_CLAMP((int)((value - axis.low) / span * length), 0, length - 1);
    }
    return ticks;
}

static void draw_y_axis(const FvFigure *figure, const Ticks *ticks, const char *title)
{
    FvRectangle a = figure->area;
    for (int i = 0; i < ticks->count; i++) {
        int y = a.top + a.height - 1 - ticks->positions[i];
        fill(figure, (FvRectangle){a.left, y, a.width, 1}, GRID_COLOR);
        fill(figure, (FvRectangle){a.left - 1 - TICK, y, TICK, 1}, FRAME_COLOR);
        write_text(figure, a.left - 1 - TICK - GAP - text_width(ticks->labels[i]),
                   y + FV_DIGIT_HEIGHT / 2, ticks->labels[i]);
    }
    write_text(figure, FV_MAX(a.left - TICK - GAP - text_width(title), EDGE), a.top - EDGE, title);
}

static void draw_x_axis(const FvFigure *figure, FvAxis axis)
{
    FvRectangle a = figure->area;
    Ticks ticks = ticks_of(axis, a.width, 80);
    ticks = ticks_of(axis, a.width, FV_MAX(80, ticks.widest + 2 * EDGE));
    int bottom = a.top + a.height + 1, baseline = bottom + TICK + GAP + FV_DIGIT_HEIGHT;
    for (int i = 0, free_from = 0; i < ticks.count; i++) {
        int x = a.left + ticks.positions[i], width = text_width(ticks.labels[i]);
        fill(figure, (FvRectangle){x, a.top, 1, a.height}, GRID_COLOR);
        fill(figure, (FvRectangle){x, bottom, 1, TICK}, FRAME_COLOR);
        int left = FV_MIN(x - width / 2, figure->image.width - width - 1);
        if (left >= free_from) {
            write_text(figure, left, baseline, ticks.labels[i]);
            free_from = left + width + GAP;
        }
    }
    write_text(figure, a.left + (a.width - text_width(axis.title)) / 2,
               baseline + 2 * GAP + FV_DIGIT_HEIGHT, axis.title);
}

static void draw_frame(const FvFigure *figure, FvRectangle a)
{
    fill(figure, (FvRectangle){a.left - 1, a.top - 1, a.width + 2, 1}, FRAME_COLOR);
    fill(figure, (FvRectangle){a.left - 1, a.top + a.height, a.width + 2, 1}, FRAME_COLOR);
    fill(figure, (FvRectangle){a.left - 1, a.top, 1, a.height}, FRAME_COLOR);
    fill(figure, (FvRectangle){a.left + a.width, a.top, 1, a.height}, FRAME_COLOR);
}

FvFigure fv_figure(FvExec *x, FvChart chart, FvAxis along, FvAxis up, int right_margin)
{
    FvImage shape = fv_shape(chart.width, chart.height, 3, FV_U8);
    int height = chart.height - TOP_MARGIN - BOTTOM_MARGIN;
    Ticks ticks = ticks_of(up, height, 40);
    int left = FV_MIN(EDGE + ticks.widest + GAP + TICK, chart.width / 2);
    FvFigure figure = {fv_interleaved(shape, fv_host_scratch(x, fv_image_bytes(shape))),
                       {left, TOP_MARGIN, chart.width - left - right_margin, height}};
    if (!fv_is_live(x))
        return figure;
    memset(figure.image.data, UINT8_MAX, fv_image_bytes(shape));
    draw_y_axis(&figure, &ticks, up.title);
    draw_x_axis(&figure, along);
    draw_frame(&figure, figure.area);
    return figure;
}

FvImage fv_figure_upload(FvExec *x, const FvFigure *figure)
{
    FvImage image = fv_new(x, figure->image);
    return fv_copy(x, fv_interleaved(image, image.data), fv_upload(x, figure->image));
}

void fv_figure_colorbar(const FvFigure *figure, FvRectangle bar, FvAxis axis)
{
    Ticks ticks = ticks_of(axis, bar.height, 40);
    int right = bar.left + bar.width + 1;
    for (int i = 0; i < ticks.count; i++) {
        int y = bar.top + bar.height - 1 - ticks.positions[i];
        fill(figure, (FvRectangle){right, y, TICK, 1}, FRAME_COLOR);
        write_text(figure, right + TICK + GAP, y + FV_DIGIT_HEIGHT / 2, ticks.labels[i]);
    }
    write_text(figure, bar.left, bar.top - EDGE, axis.title);
    draw_frame(figure, bar);
}
