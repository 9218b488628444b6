#include "codec/animation.h"

#include "core/sample.h"

#include <string.h>

static bool has_alpha(FvImage image)
{
    return image.channels % 2 == 0;
}

/* A later frame may need alpha where the present one does not. */
static FvImage canvas_of(const FvInput *input)
{
    FvImage shape = input->stored;
    shape.channels += !has_alpha(shape);
    return fv_interleaved(shape, input->canvas);
}

void fv_animation_open(FvInput *input)
{
    if (input->options.all_pages && input->header.page_count > 1)
        input->canvas_bytes = fv_image_bytes(canvas_of(input));
}

static float load(const void *pixel, int channel, FvType type)
{
    return type == FV_U16 ? fv_from_u16(((const uint16_t *)pixel)[channel])
                          : fv_from_u8(((const uint8_t *)pixel)[channel]);
}

static void store(void *pixel, int channel, FvType type, float value)
{
    if (type == FV_U16)
        ((uint16_t *)pixel)[channel] = fv_to_u16(value);
    else
        ((uint8_t *)pixel)[channel] = fv_to_u8(value);
}

static void draw_row(FvImage area, FvImage image, bool blends)
{
    FvType type = area.type;
    size_t size = fv_type_size(type);
    int colors = area.channels - has_alpha(area);
    uint8_t *below = area.data;
    const uint8_t *above = image.data;
    for (int x = 0; x < area.width; x++) {
        float cover = has_alpha(image) ? load(above, colors, type) : 1;
        float under = !blends ? 0 : has_alpha(area) ? load(below, colors, type) : 1;
        float through = under * (1 - cover);
        if (!blends || cover > 0) {
            if (through == 0)
                memcpy(below, above, (size_t)colors * size);
            for (int c = 0; through > 0 && c < colors; c++) {
                float sum = load(above, c, type) * cover + load(below, c, type) * through;
                store(below, c, type, sum / (cover + through));
            }
            if (has_alpha(area))
                store(below, colors, type, cover + through);
        }
        below += (size_t)area.channels * size;
        above += (size_t)image.channels * size;
    }
}

void fv_animation_draw(FvImage area, FvImage image, bool blends)
{
    blends &= has_alpha(image);
    for (int y = 0; y < area.height; y++) {
        FvImage to = fv_window(area, 0, y, area.width, 1);
        FvImage from = fv_window(image, 0, y, area.width, 1);
        if (blends || area.channels != image.channels)
            draw_row(to, from, blends);
        else
            memcpy(to.data, from.data, fv_image_bytes(to));
    }
}

static FvImage area_of(FvImage canvas, FvFrame frame)
{
    return fv_window(canvas, frame.left, frame.top, frame.width, frame.height);
}

static void clear(FvImage area)
{
    for (int y = 0; y < area.height; y++) {
        FvImage row = fv_window(area, 0, y, area.width, 1);
        memset(row.data, 0, fv_image_bytes(row));
    }
}

bool fv_animation_decode(FvInput *input, const FvFrameReader *reader, uint64_t first_offset,
                         int wanted, const FvCancelToken *cancel, FvError *error)
{
    if (!fv_input_pixels(input, error))
        return false;
    FvImage pixels = input->stored, canvas = canvas_of(input);
    FvPageIndex *index = &input->index;
    bool resumes = canvas.data && wanted > 0 && index->page == wanted;
    uint64_t offset = resumes ? index->offset : first_offset;
    if (resumes)
        fv_animation_draw(pixels, canvas, false);
    else
        clear(pixels);

    /* An earlier frame that is to be cleared or restored need not be decoded at all. */
    FvFrame frame = {0};
    for (int number = resumes ? wanted : 0; number <= wanted; number++) {
        if (!fv_cancel_check(cancel, error) || !reader->next(input, &offset, &frame, error))
            return false;
        if (number == wanted && canvas.data && frame.disposal == FV_DISPOSE_RESTORE)
            fv_animation_draw(canvas, pixels, false);
        if (number == wanted || frame.disposal == FV_DISPOSE_KEEP) {
            if (!reader->draw(input, &frame, area_of(pixels, frame), cancel, error))
                return false;
        } else if (frame.disposal == FV_DISPOSE_CLEAR) {
            clear(area_of(pixels, frame));
        }
    }

    if (canvas.data && frame.disposal != FV_DISPOSE_RESTORE)
        fv_animation_draw(canvas, pixels, false);
    if (canvas.data && frame.disposal == FV_DISPOSE_CLEAR)
        clear(area_of(canvas, frame));
    input->header.timing.milliseconds = frame.milliseconds;
    index->page = wanted + 1;
    index->offset = offset;
    return true;
}
