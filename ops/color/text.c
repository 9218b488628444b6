#include "core/typeset.h"
#include "ops/common/color.h"
#include "ops/common/pixel.h"
#include "ops/common/stamp.h"
#include "ops/geometry/canvas.h"

#include <stdio.h>
#include <string.h>

enum { MAX_SIZE = 2000, SIZES_PER_SIDE = 16 };

/* In the order of FvAlignment. */
static const char *const alignments[] = {"start", "center", "end", NULL};

typedef struct {
    FvText text, font;
    int size, gravity, align, margin, x, y, width;
    FvList color, background;
} Text;

static const FvParam params[] = {
    FV_TEXT(Text, text, FV_REQUIRED, FV_MAX_TEXT,
            "Never markup. In a URL, put it in double quotes if it has a slash or a comma"),
    FV_OPTIONAL_PIXELS(Text, size, 1, MAX_SIZE,
                       "In pixels; without it, a sixteenth of the shorter side"),
    FV_TEXT(Text, font, FV_OPTIONAL, FV_MAX_FONT_NAME,
            "An installed family and a style, such as serif bold italic; without it, sans-serif"),
    FV_COLOR(Text, color, "Of the letters; without it, black"),
    FV_COLOR(Text, background, "Of a box behind them; without it, none"),
    FV_CHOICE(Text, gravity, FV_SOUTH, fv_gravity_names, "Where it lies"),
    FV_OPTIONAL_PIXELS(Text, margin, 0, 10000,
                       "Pixels between its box and the edges; without it, half the size"),
    FV_PIXELS(Text, x, 0, -FV_MAX_SIDE, FV_MAX_SIDE, "Pixels to move it right from there"),
    FV_PIXELS(Text, y, 0, -FV_MAX_SIDE, FV_MAX_SIDE, "Pixels to move it down"),
    FV_OPTIONAL_PIXELS(Text, width, 1, FV_MAX_TEXT_SIDE,
                       "At which lines wrap; without it, at the margins"),
    FV_OPTIONAL_CHOICE(
        Text, align, alignments,
        "Of its lines, in the direction of their script; without it, start at a side "
        "and center between"),
};

/* In the back end's memory. */
static FvImage mask_of(FvExec *x, const Text *a, FvImage in, int size, int margin)
{
    int width = FV_MIN(fv_given(a->width) ? a->width : in.width - 2 * margin, in.width);
    FvAlignment by_gravity = fv_gravity_x(a->gravity) == 0.5 ? FV_ALIGN_CENTER : FV_ALIGN_START;
    FvTextSpec spec = {.size = size,
                       .alignment = fv_given(a->align) ? (FvAlignment)a->align : by_gravity,
                       .max_width = FV_CLAMP(width, 1, FV_MAX_TEXT_SIDE),
                       .max_height = FV_CLAMP(in.height - 2 * margin, 1, FV_MAX_TEXT_SIDE)};
    snprintf(spec.text, sizeof spec.text, "%s", a->text.string);
    snprintf(spec.font, sizeof spec.font, "%s", a->font.string ? a->font.string : "");
    const FvTypesetter *typesetter = a->text.typesetter;
    FvImage mask = typesetter->draw(typesetter->context, &spec, fv_is_live(x), x->error);
    void *copy = fv_failed(x->error) ? NULL : fv_host_scratch(x, fv_image_bytes(mask));
    if (!copy)
        return in;
    if (fv_is_live(x))
        memcpy(copy, mask.data, fv_image_bytes(mask));
    return fv_upload(x, fv_planar(mask, copy));
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Text *a = args;
    if (fv_color_count(in) != 1 && fv_color_count(in) != 3)
        fv_fail(x->error, FV_UNUSABLE,
                "text needs a gray or RGB image. Put channel or gray before it.");
    if (!a->text.typesetter)
        fv_fail(x->error, FV_UNSUPPORTED, "Only the daemon has fonts for text.");
    if (fv_failed(x->error) || !*a->text.string)
        return in;
    int usual_size = FV_CLAMP(FV_MIN(in.width, in.height) / SIZES_PER_SIDE, 1, MAX_SIZE);
    int size = fv_given(a->size) ? a->size : usual_size;
    int margin = fv_given(a->margin) ? a->margin : size / 2;
    FvImage mask = mask_of(x, a, in, size, margin);
    if (fv_failed(x->error))
        return in;

    static const double black_or_clear[] = {0, 0};
    FvProgram *p = fv_program(x);
    FvPixel ink =
        fv_color_pixel(p, fv_given(a->color) ? a->color : (FvList){black_or_clear, 1}, "color", in);
    FvPixel box = fv_color_pixel(
        p, fv_given(a->background) ? a->background : (FvList){black_or_clear, 2}, "background", in);
    box = fv_widen(p, box,
                   (FvImage){.channels = fv_color_count(ink.shape) + 1, .alpha = FV_STRAIGHT});
    ink = fv_widen(p, ink, box.shape);
    FvPixel label = fv_unpremultiply(
        p, fv_over(p, ink, fv_mul(p, fv_opacity(p, ink), fv_sample(p, mask, 0)), box));
    FvImage above =
        fv_map(p, fv_floats(x, fv_resized(label.shape, mask.width, mask.height)), label);

    return fv_stamp(
        x, in, above,
        a->x + fv_gravity_offset(fv_gravity_x(a->gravity), in.width - mask.width, margin),
        a->y + fv_gravity_offset(fv_gravity_y(a->gravity), in.height - mask.height, margin), 1);
}

const FvOpDef fv_op_text = {
    .name = "text",
    .summary = "Writes a caption on the image, in any script that an installed font has",
    FV_PARAMS(Text, params),
    FV_EXAMPLES("text:text=Sale,color=white,background=crimson"),
    .takes = FV_TAKES_IMAGES,
    .volumes = FV_ON_EACH_PLANE,
    .run = run,
};
