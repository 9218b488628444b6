#include "ops/common/color_transform.h"
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/measure/hashes.h"
#include "ops/op.h"

#include <stdio.h>

enum { BINS = 16, ALPHA = 3 }; /* along each axis of the color cube */

/* Four channels of 8 bits: sRGB and straight alpha. */
static FvImage thumbnail_of(FvExec *x, FvImage in)
{
    double step = fmax((double)FV_MAX(in.width, in.height) / FV_MAX_HASHED_SIDE, 1);
    FvImage small =
        fv_resized(in, (int)fmax(round(in.width / step), 1), (int)fmax(round(in.height / step), 1));
    if (step > 1)
        small = fv_resize_into(x, fv_floats(x, small), in, FV_FILTER_BOX);
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_unpremultiply(p, fv_load(p, small));
    const FvColorModel *model = fv_color_model(x->description.color, x->error);
    if (!fv_color_models_agree(model, NULL, fv_color_count(in))) {
        small = fv_map(p, fv_floats(x, pixel.shape), pixel);
        p = fv_program(x);
        pixel = fv_transform_colors(p, fv_load(p, small), model, NULL, FV_TO_BYTES);
    }
    pixel = fv_widen(p, pixel, (FvImage){.channels = 4, .alpha = FV_STRAIGHT});
    return fv_map(p, fv_new(x, fv_retyped(pixel.shape, FV_U8)), pixel);
}

static int bin_of(double value)
{
    return (int)fmin(value * BINS, BINS - 1);
}

/* The mean of the fullest two by two by two bins, so that a color on a bin's edge is not split. */
static void print_dominant_color(FvThumbnail image, double (*sums)[BINS][BINS][4], char text[8])
{
    for (int i = 0; i < image.width * image.height; i++) {
        const double *pixel = image.pixels[i];
        double *sum = sums[bin_of(pixel[0])][bin_of(pixel[1])][bin_of(pixel[2])];
        for (int c = 0; c < 4; c++)
            sum[c] += pixel[ALPHA] * (c == ALPHA ? 1 : pixel[c]);
    }
    double most = 0;
    snprintf(text, 8, "#ffffff");
    for (int i = 0; i < (BINS - 1) * (BINS - 1) * (BINS - 1); i++) {
        int r = i / (BINS - 1) / (BINS - 1), g = i / (BINS - 1) % (BINS - 1), b = i % (BINS - 1);
        double sum[4] = {0};
        for (int k = 0; k < 8; k++)
            for (int c = 0; c < 4; c++)
                sum[c] += sums[r + (k >> 2)][g + (k >> 1 & 1)][b + (k & 1)][c];
        if (sum[ALPHA] <= most)
            continue;
        most = sum[ALPHA];
        for (int c = 0; c < 3; c++)
            snprintf(text + 1 + 2 * c, 3, "%02x", (uint8_t)lround(255 * sum[c] / most));
    }
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    if (fv_color_count(in) != 1 && fv_color_count(in) != 3) {
        fv_fail(x->error, FV_UNUSABLE,
                "placeholder needs a gray or RGB image, and this has %d channels. Put channel or "
                "gray before it.",
                in.channels);
        return in;
    }
    FvImage small = thumbnail_of(x, in);
    size_t count = fv_pixel_count(small);
    double(*pixels)[4] = fv_host_scratch(x, count * sizeof *pixels);
    void *sums = fv_host_scratch(x, sizeof(double[BINS][BINS][BINS][4]));
    const double *planes = fv_read(x, small);
    char thumbhash[FV_HASH_SIZE] = "", blurhash[FV_HASH_SIZE] = "", color[8] = "";
    if (planes && pixels && sums) {
        for (size_t i = 0; i < 4 * count; i++)
            pixels[i % count][i / count] = round(255 * planes[i]) / 255;
        FvThumbnail thumbnail = {small.width, small.height, (const double(*)[4])pixels};
        fv_thumbhash(thumbnail, thumbhash);
        fv_blurhash(thumbnail, blurhash);
        print_dominant_color(thumbnail, sums, color);
    }
    fv_report_text(x, "thumbhash", thumbhash);
    fv_report_text(x, "blurhash", blurhash);
    fv_report_text(x, "color", color);
    return in;
}

const FvOpDef fv_op_placeholder = {
    .name = "placeholder",
    .summary =
        "Reports what a page can show while the image loads: thumbhash (in base64), blurhash, "
        "and the dominant color",
    FV_EXAMPLES("placeholder"),
    .measures = true,
    .alpha = FV_WANTS_PREMULTIPLIED,
    .scale = FV_WANTS_UNIT,
    .takes = FV_TAKES_IMAGES,
    .run = run,
};
