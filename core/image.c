#include "core/image.h"

#include <stdio.h>
#include <string.h>

FvImage fv_shape(int width, int height, int channels, FvType type)
{
    return (FvImage){
        .width = width, .height = height, .channels = channels, .depth = 1, .type = type};
}

FvImage fv_resized(FvImage shape, int width, int height)
{
    shape.width = width;
    shape.height = height;
    return shape;
}

FvImage fv_deepened(FvImage shape, int depth)
{
    shape.depth = depth;
    return shape;
}

FvImage fv_retyped(FvImage shape, FvType type)
{
    shape.type = type;
    return shape;
}

FvImage fv_planar(FvImage shape, void *data)
{
    shape.data = data;
    shape.x_stride = 1;
    shape.y_stride = shape.width;
    shape.z_stride = (ptrdiff_t)shape.width * shape.height;
    shape.c_stride = (ptrdiff_t)fv_pixel_count(shape);
    return shape;
}

FvImage fv_interleaved(FvImage shape, void *data)
{
    shape.data = data;
    shape.c_stride = 1;
    shape.x_stride = shape.channels;
    shape.y_stride = (ptrdiff_t)shape.channels * shape.width;
    shape.z_stride = (ptrdiff_t)((size_t)shape.y_stride * (size_t)shape.height);
    return shape;
}

int fv_length_along(FvImage shape, char axis)
{
    return axis == 'x'   ? shape.width
           : axis == 'y' ? shape.height
           : axis == 'z' ? shape.depth
           : axis == 'c' ? shape.channels
                         : 1;
}

FvImage fv_laid_out(FvImage shape, const char *axes, void *data)
{
    shape = fv_planar(shape, data);
    size_t stride = 1;
    for (size_t i = strlen(axes); i-- > 0;) {
        ptrdiff_t *its = axes[i] == 'x'   ? &shape.x_stride
                         : axes[i] == 'y' ? &shape.y_stride
                         : axes[i] == 'z' ? &shape.z_stride
                         : axes[i] == 'c' ? &shape.c_stride
                                          : NULL;
        if (its)
            *its = (ptrdiff_t)stride;
        stride *= (size_t)fv_length_along(shape, axes[i]);
    }
    return shape;
}

/* The stride of an axis of length 1 is never used. */
static bool same_layout(FvImage a, FvImage b)
{
    return (a.width == 1 || a.x_stride == b.x_stride) &&
           (a.height == 1 || a.y_stride == b.y_stride) &&
           (!fv_is_volume(a) || a.z_stride == b.z_stride) &&
           (a.channels == 1 || a.c_stride == b.c_stride);
}

bool fv_is_planar(FvImage image)
{
    return same_layout(image, fv_planar(image, NULL));
}

bool fv_is_interleaved(FvImage image)
{
    return same_layout(image, fv_interleaved(image, NULL));
}

bool fv_is_laid_out(FvImage image, const char *axes)
{
    return same_layout(image, fv_laid_out(image, axes, NULL));
}

size_t fv_type_size(FvType type)
{
    static const size_t sizes[] = {
        [FV_U8] = 1, [FV_U16] = 2, [FV_F32] = 4, [FV_I32] = 4, [FV_F64] = 8, [FV_C64] = 8,
    };
    return sizes[type];
}

size_t fv_pixel_count(FvImage shape)
{
    return (size_t)shape.width * (size_t)shape.height * (size_t)shape.depth;
}

size_t fv_sample_count(FvImage shape)
{
    return fv_pixel_count(shape) * (size_t)shape.channels;
}

size_t fv_image_bytes(FvImage shape)
{
    return fv_sample_count(shape) * fv_type_size(shape.type);
}

int fv_color_count(FvImage shape)
{
    return shape.channels - (shape.alpha != FV_NO_ALPHA);
}

FvExtentText fv_extent_text(FvImage shape)
{
    FvExtentText extent;
    int length = snprintf(extent.text, sizeof extent.text, "%d by %d", shape.width, shape.height);
    if (fv_is_volume(shape))
        snprintf(extent.text + length, sizeof extent.text - length, " by %d", shape.depth);
    return extent;
}

/* In integers, since a dry run's addresses point at nothing. */
static FvImage moved(FvImage image, ptrdiff_t samples)
{
    uintptr_t address = (uintptr_t)image.data + (uintptr_t)samples * fv_type_size(image.type);
    image.data = (void *)address; // NOLINT(performance-no-int-to-ptr)
    return image;
}

FvImage fv_window(FvImage image, int left, int top, int width, int height)
{
    return fv_resized(moved(image, left * image.x_stride + top * image.y_stride), width, height);
}

FvImage fv_channels(FvImage image, int first, int count)
{
    image.channels = count;
    image.alpha = FV_NO_ALPHA;
    return moved(image, first * image.c_stride);
}

FvImage fv_channel(FvImage image, int index)
{
    return fv_channels(image, index, 1);
}

FvImage fv_colors(FvImage image)
{
    return fv_channels(image, 0, fv_color_count(image));
}

FvImage fv_planes(FvImage image, int first, int count)
{
    return fv_deepened(moved(image, first * image.z_stride), count);
}

FvImage fv_plane(FvImage image, int index)
{
    return fv_planes(image, index, 1);
}

FvImage fv_flipped_x(FvImage image)
{
    image = moved(image, (image.width - 1) * image.x_stride);
    image.x_stride = -image.x_stride;
    return image;
}

FvImage fv_flipped_y(FvImage image)
{
    return fv_transposed(fv_flipped_x(fv_transposed(image)));
}

FvImage fv_transposed(FvImage image)
{
    FvImage turned = fv_resized(image, image.height, image.width);
    turned.x_stride = image.y_stride;
    turned.y_stride = image.x_stride;
    return turned;
}

FvImage fv_swapped_yz(FvImage image)
{
    FvImage turned = fv_deepened(fv_resized(image, image.width, image.depth), image.height);
    turned.y_stride = image.z_stride;
    turned.z_stride = image.y_stride;
    return turned;
}

FvImage fv_columns_as_signal(FvImage image)
{
    FvImage signal = fv_resized(fv_transposed(image), image.height, 1);
    signal.channels = image.width;
    signal.c_stride = image.x_stride;
    signal.kind = image.type == FV_C64 ? FV_SIGNAL_SPECTRUM : FV_SIGNAL;
    return signal;
}

bool fv_can_stack_planes(FvImage image)
{
    return !fv_is_volume(image) ||
           ((image.height == 1 || image.z_stride == image.height * image.y_stride) &&
            (int64_t)image.height * image.depth <= FV_MAX_SIDE);
}

FvImage fv_stacked_planes(FvImage image)
{
    if (!fv_is_volume(image))
        return image;
    if (image.height == 1)
        return fv_swapped_yz(image);
    return fv_deepened(fv_resized(image, image.width, image.height * image.depth), 1);
}

static void repeat_axis(int *length, ptrdiff_t *stride, int wanted)
{
    if (*length == 1 && wanted != 1) {
        *length = wanted;
        *stride = 0;
    }
}

FvImage fv_broadcast(FvImage image, FvImage shape)
{
    repeat_axis(&image.width, &image.x_stride, shape.width);
    repeat_axis(&image.height, &image.y_stride, shape.height);
    repeat_axis(&image.depth, &image.z_stride, shape.depth);
    repeat_axis(&image.channels, &image.c_stride, shape.channels);
    return image;
}

FvImage fv_real_part(FvImage complex_image)
{
    FvImage part = fv_retyped(complex_image, FV_F32);
    part.x_stride *= 2;
    part.y_stride *= 2;
    part.c_stride *= 2;
    part.z_stride *= 2;
    return part;
}

FvImage fv_imaginary_part(FvImage complex_image)
{
    return moved(fv_real_part(complex_image), 1);
}

FvImage fv_both_parts(FvImage complex_image, int channel)
{
    FvImage parts = fv_real_part(fv_channel(complex_image, channel));
    parts.channels = 2;
    parts.c_stride = 1;
    return parts;
}

FvVoxel fv_voxel_of(const FvDescription *description, FvImage shape)
{
    const double *sides = description->spacing;
    double depth = fv_is_volume(shape) ? sides[FV_ALONG_Z] : 1;
    if (description->is_calibrated && sides[FV_ALONG_X] > 0 && sides[FV_ALONG_Y] > 0 && depth > 0)
        return (FvVoxel){{sides[FV_ALONG_X], sides[FV_ALONG_Y], depth}, true};
    return (FvVoxel){{1, 1, 1}, false};
}
