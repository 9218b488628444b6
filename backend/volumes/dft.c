/* The transform of a volume of any size: that of each plane, and then that of each line along z. */
#include "backend/volumes/volumes.h"

enum { SAMPLES_AT_ONCE = 1 << 22 };

/* `lines` has a row for each position in a plane. They are turned so that they lie along memory,
 * and their real and imaginary parts are transformed apart. */
static void transform_lines(FvExec *x, FvImage lines, bool inverse)
{
    FvScope scope = fv_scope(x);
    FvImage turned = fv_copy(x, fv_workspace(x, lines), lines);
    FvImage a = fv_dft_rows(x, fv_workspace(x, lines), fv_real_part(turned));
    FvImage b = fv_dft_rows(x, fv_workspace(x, lines), fv_imaginary_part(turned));
    FvProgram *p = fv_program(x);
    FvPixel of_real = fv_load(p, fv_both_parts(a, 0)),
            of_imaginary = fv_load(p, fv_both_parts(b, 0));
    double sign = inverse ? -1 : 1; /* of a real line, the inverse is the conjugate */
    FvPixel sum = {.at = {fv_mul_add(p, of_imaginary.at[1], fv_const(p, -sign), of_real.at[0]),
                          fv_mul_add(p, of_real.at[1], fv_const(p, sign), of_imaginary.at[0])}};
    fv_map(p, fv_both_parts(turned, 0), sum);
    fv_copy(x, lines, turned);
    fv_scope_end(x, scope);
}

static void transform_channel(FvExec *x, FvImage dst, FvImage src, bool inverse, double scale)
{
    for (int z = 0; z < dst.depth && !fv_failed(x->error); z += FV_MAX_CHANNELS) {
        int count = FV_MIN(FV_MAX_CHANNELS, dst.depth - z);
        fv_dft(x, fv_planes_as_channels(fv_planes(dst, z, count)),
               fv_planes_as_channels(fv_planes(src, z, count)), inverse, scale);
    }
    int total = dst.width * dst.height, step = FV_MAX(SAMPLES_AT_ONCE / dst.depth, 1);
    FvImage lines = fv_transposed(fv_planes_as_rows(dst));
    for (int top = 0; top < total && !fv_failed(x->error); top += step)
        transform_lines(x, fv_window(lines, 0, top, dst.depth, FV_MIN(step, total - top)), inverse);
}

FvImage fv_dft_3d(FvExec *x, FvImage dst, FvImage src, bool inverse, double scale)
{
    FvScope scope = fv_scope(x);
    FvImage terms = dst.type == FV_C64 ? dst : fv_workspace(x, fv_retyped(dst, FV_C64));
    for (int c = 0; c < dst.channels && !fv_failed(x->error); c++)
        transform_channel(x, fv_channel(terms, c), fv_channel(src, c), inverse, scale);
    if (dst.type != FV_C64)
        fv_copy(x, dst, fv_real_part(terms));
    fv_scope_end(x, scope);
    return dst;
}
