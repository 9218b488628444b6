/* One line of the `lower_envelope` primitive, by Felzenszwalb and Huttenlocher's method. Both back
 * ends compile this. */
#pragma once

#include "core/image.h"

#include <math.h>

typedef struct {
    int at;
    float height;
} FvParabola;

FV_FORMULA double fv_parabola_at(FvParabola parabola, int y, double steepness)
{
    return parabola.height + steepness * (y - parabola.at) * (y - parabola.at);
}

/* Whether `middle` is nowhere under both of the others. */
FV_FORMULA bool fv_parabola_is_hidden(FvParabola left, FvParabola middle, FvParabola right,
                                      double steepness)
{
    double before = middle.at - left.at, after = right.at - middle.at;
    return (before + after) * (middle.height - steepness * before * after) >=
           after * left.height + before * right.height;
}

/* Takes column `line % width` of plane `line / width`. The stack has room for its length, in
 * entries that lie `pitch` apart. */
FV_FORMULA void fv_envelope_of_line(const FvImage *image, size_t line, double step,
                                    FvParabola *stack, size_t pitch)
{
    float *samples = (float *)image->data + (ptrdiff_t)(line % image->width) * image->x_stride +
                     (ptrdiff_t)(line / image->width) * image->z_stride;
    double steepness = step * step;
    FvParabola last = {0, INFINITY}, second = last; /* the top of the stack */
    int count = 0;
    for (int y = 0; y < image->height; y++) {
        FvParabola next = {y, samples[y * image->y_stride]};
        if (!(next.height < INFINITY))
            continue;
        for (; count > 1 && fv_parabola_is_hidden(second, last, next, steepness); count--) {
            last = second;
            second = stack[FV_MAX(count - 3, 0) * pitch];
        }
        second = last;
        last = stack[count++ * pitch] = next;
    }
    for (int y = image->height - 1; y >= 0; y--) {
        for (; count > 1 &&
               fv_parabola_at(second, y, steepness) <= fv_parabola_at(last, y, steepness);
             count--) {
            last = second;
            second = stack[FV_MAX(count - 3, 0) * pitch];
        }
        samples[y * image->y_stride] = (float)fv_parabola_at(last, y, steepness);
    }
}
