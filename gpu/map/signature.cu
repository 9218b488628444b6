#include "gpu/map/signature.cuh"

#include <stdlib.h>
#include <string.h>

static_assert(MAP_IMAGES == FV_MAP_INPUTS + 1 && MAP_CONSTANTS == (int)FV_MAP_CONSTANTS);

enum { WIDEST_UNIT = 16, WIDEST_PIXEL = 16 };

static bool describe(ImageLayout *layout, MapImage *argument, FvImage image)
{
    ptrdiff_t size = (ptrdiff_t)fv_type_size(image.type), x_stride = image.x_stride * size;
    ptrdiff_t y_stride = image.height > 1 ? image.y_stride * size : 0;
    ptrdiff_t c_stride = image.channels > 1 ? image.c_stride * size : 0;
    if (labs(x_stride) > WIDEST_PIXEL)
        return false;

    bool is_interleaved = labs(c_stride) < labs(x_stride);
    ptrdiff_t strides = WIDEST_UNIT | RUN * x_stride | y_stride | (is_interleaved ? 0 : c_stride);
    ptrdiff_t unit = x_stride ? strides & -strides : size;
    ptrdiff_t phase = (ptrdiff_t)((uintptr_t)image.data % unit);
    *layout = {(int8_t)image.type, (int8_t)x_stride, (int8_t)(is_interleaved ? c_stride : 0),
               (int8_t)unit, (int8_t)phase};
    *argument = {(char *)image.data - phase, y_stride, c_stride};
    return true;
}

/* Units are written whole, so they must begin where the rows do, and hold nothing else. */
static bool describe_output(ImageLayout *layout, MapImage *argument, FvImage dst)
{
    if (dst.type == FV_F64 || !describe(layout, argument, dst))
        return false;
    if (layout->phase) {
        argument->data = (char *)dst.data;
        layout->unit = (int8_t)(layout->phase & -layout->phase);
        layout->phase = 0;
    }
    return dst.x_stride == 1 || (dst.x_stride == dst.channels && dst.c_stride == 1);
}

/* Enough to keep some 48 bytes a thread in flight, and for neighbors to share their loads, but
 * fewer for long code, which is repeated for each pixel. */
static int rows_for(FvImage dst, const FvMap *map)
{
    size_t pixel_bytes = 0;
    bool looks_up_or_down = false;
    for (int i = 0; i < map->length; i++) {
        FvInstruction step = map->code[i];
        if (step.opcode != FV_OP_LOAD)
            continue;
        looks_up_or_down |= step.dy != 0;
        pixel_bytes += step.dx || step.dy ? 0 : fv_type_size(map->inputs[step.a].type);
    }
    int rows = pixel_bytes <= 1                       ? 8
               : pixel_bytes <= 3                     ? 4
               : pixel_bytes <= 8 || looks_up_or_down ? 2
                                                      : 1;
    while (rows > 1 &&
           (rows * map->length > 192 || rows * dst.channels > 12 || dst.height < 4 * rows))
        rows /= 2;
    return rows;
}

bool write_signature(Signature *signature, MapArguments *arguments, FvImage dst, const FvMap *map)
{
    memset(signature, 0, offsetof(Signature, code));
    if (!describe_output(&signature->images[0], &arguments->images[0], dst))
        return false;
    for (int i = 0; i < map->input_count; i++)
        if (!describe(&signature->images[i + 1], &arguments->images[i + 1], map->inputs[i]))
            return false;
    signature->length = (uint16_t)map->length;
    signature->rows = (int8_t)rows_for(dst, map);
    signature->channels = (int8_t)dst.channels;
    signature->image_count = (int8_t)(map->input_count + 1);
    memcpy(signature->code, map->code, map->length * sizeof *map->code);

    memcpy(arguments->constants, map->constants, sizeof arguments->constants);
    arguments->width = dst.width;
    arguments->height = dst.height;
    return true;
}
