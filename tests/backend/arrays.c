/* Lays a case's views out in their allocations. */
#include "tests/backend/draw.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keeps the alignment of a back end's allocation, on which fast paths depend. */
enum { GUARD_BYTES = 256 };

void note(Case *c, const char *format, ...)
{
    char line[sizeof c->notes / 4];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t length = strlen(c->notes);
    snprintf(c->notes + length, sizeof c->notes - length, "    %s\n", line);
}

/* How a view is cut from a larger gapless image. */
typedef struct {
    FvImage whole;
    int left, top, first_channel;
    bool interleaved, transposed, flipped_x, flipped_y;
} Cut;

static int draw_margin(Case *c, int length)
{
    static const int margins[] = {0, 0, 0, 1, 2, 3, 4, 16};
    return is_large(c) && length < 100 ? 0 : DRAW_FROM(c, margins);
}

static Cut draw_cut(Case *c, FvImage shape, Layout layout)
{
    Cut cut = {.whole = shape, .interleaved = layout == INTERLEAVED};
    if (layout == SOME_PLANES || (layout == ANY_VIEW && one_in(c, 3))) {
        cut.first_channel = draw_int(c, 0, 1);
        cut.whole.channels += cut.first_channel + draw_int(c, 0, 1);
    }
    if (layout != ANY_VIEW)
        return cut;
    cut.interleaved = one_in(c, 2);
    cut.transposed = one_in(c, 4);
    cut.flipped_x = one_in(c, 4);
    cut.flipped_y = one_in(c, 4);
    cut.left = draw_margin(c, shape.width);
    cut.top = draw_margin(c, shape.height);
    int width = cut.left + shape.width + draw_margin(c, shape.width);
    int height = cut.top + shape.height + draw_margin(c, shape.height);
    cut.whole.width = cut.transposed ? height : width;
    cut.whole.height = cut.transposed ? width : height;
    return cut;
}

static FvImage cut_view(Cut cut, FvImage shape, void *data)
{
    FvImage view = cut.interleaved ? fv_interleaved(cut.whole, data) : fv_planar(cut.whole, data);
    view = cut.transposed ? fv_transposed(view) : view;
    view = fv_window(view, cut.left, cut.top, shape.width, shape.height);
    view = fv_channels(view, cut.first_channel, shape.channels);
    view = cut.flipped_x ? fv_flipped_x(view) : view;
    return cut.flipped_y ? fv_flipped_y(view) : view;
}

static FvImage draw_repeated_part(Case *c, FvImage shape)
{
    int axes = draw_int(c, 1, 7);
    return fv_shape(axes & 1 ? 1 : shape.width, axes & 2 ? 1 : shape.height,
                    axes & 4 ? 1 : shape.channels, shape.type);
}

static void describe(Case *c, const Array *array)
{
    static const char *const types[] = {"U8", "U16", "F32", "I32", "F64", "C64"};
    FvImage view = array->view;
    note(c, "%s: %dx%dx%d %s, strides x %td y %td c %td, at byte %td of %zu", array->name,
         view.width, view.height, view.channels, types[view.type], view.x_stride, view.y_stride,
         view.c_stride, (uint8_t *)view.data - array->before, array->size);
}

FvImage add_array(Case *c, const char *name, FvImage shape, Layout layout, Role role)
{
    bool broadcast = role == INPUT && layout == ANY_VIEW && one_in(c, 6);
    FvImage stored = broadcast ? draw_repeated_part(c, shape) : shape;
    Cut cut = draw_cut(c, stored, layout);
    /* An input ends where its allocation does, so that a sanitizer sees a read past it. */
    size_t guard = role == INPUT ? 0 : GUARD_BYTES;

    Array *array = &c->arrays[c->array_count++];
    *array = (Array){.name = name, .role = role, .size = fv_image_bytes(cut.whole) + 2 * guard};
    array->before = malloc(array->size);
    if (!array->before)
        abort();
    FvImage view = cut_view(cut, stored, array->before + guard);
    if (role != OUTPUT) {
        memset(array->before, 0xff, array->size); /* NaN, which spreads if a gap is read */
        fill_noise(c, view);
    }
    array->view = broadcast ? fv_broadcast(view, shape) : view;
    describe(c, array);
    return array->view;
}

FvImage add_input(Case *c, const char *name, FvImage shape, Layout layout)
{
    return add_array(c, name, shape, layout, INPUT);
}

FvImage add_output(Case *c, const char *name, FvImage shape, Layout layout)
{
    return add_array(c, name, shape, layout, OUTPUT);
}

Array *array_of(Case *c, FvImage view)
{
    for (int i = 0; i < c->array_count; i++)
        if (c->arrays[i].view.data == view.data)
            return &c->arrays[i];
    abort();
}

void end_case(Case *c)
{
    for (int i = 0; i < c->array_count; i++) {
        free(c->arrays[i].before);
        for (int run = 0; run < RUN_COUNT; run++)
            free(c->arrays[i].results[run]);
    }
}
