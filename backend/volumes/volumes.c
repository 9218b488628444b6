/* Wrappers of the primitives that are 3-D in themselves. */
#include "backend/volumes/volumes.h"

#include "backend/wrappers.h"
#include "core/parallel.h"

#define MOST_WORK_A_CALL 2e11

static const FvVolumePrimitives *volumes(const FvExec *x)
{
    return x->device->backend->volumes;
}

/* On the CPU each thread holds a few lines or windows. */
static bool enqueue_3d(FvExec *x, double work)
{
    size_t threads = x->device->backend->uses_host_memory ? (size_t)fv_parallel_width() + 1 : 0;
    return !fv_failed(x->error) && fv_enqueue(x, work, threads * 320 * FV_KIB);
}

FvImage fv_pad_3d(FvExec *x, FvImage dst, FvImage src, FvTriple offset, FvBorder border)
{
    for (int c = 0; c < dst.channels; c++)
        if (enqueue_3d(x, (double)fv_pixel_count(dst) * PASS))
            volumes(x)->pad(x->stream, fv_channel(dst, c), fv_channel(src, c), offset, border);
    return dst;
}

FvImage fv_project(FvExec *x, FvImage dst, FvImage src, FvReducer reducer, double scale)
{
    for (int c = 0; c < dst.channels; c++)
        if (enqueue_3d(x, (double)fv_pixel_count(src) * PASS))
            volumes(x)->project(x->stream, fv_channel(dst, c), fv_channel(src, c), reducer, scale);
    return dst;
}

/* Heavy work goes a few planes at a time, so that a job can be stopped between them. */
static int planes_a_call(FvImage dst, double work_per_sample)
{
    double plane = fmax(work_per_sample * dst.width * dst.height, 1);
    return (int)fmax(fmin(MOST_WORK_A_CALL / plane, dst.depth), 1);
}

FvImage fv_stencil(FvExec *x, FvImage dst, FvImage src, FvStencil stencil)
{
    double work = PASS + 4.0 * stencil.count;
    for (int z = 0, step = planes_a_call(dst, work); z < dst.depth; z += step) {
        FvImage slab = fv_planes(dst, z, FV_MIN(step, dst.depth - z));
        FvStencil its = stencil;
        its.carried = fv_planes(stencil.carried, z, slab.depth);
        if (enqueue_3d(x, samples(slab) * work))
            volumes(x)->stencil(x->stream, slab, fv_planes(src, z, slab.depth), its);
    }
    return dst;
}

FvImage fv_select_rank(FvExec *x, FvImage dst, FvImage src, FvTriple window, int rank)
{
    double work = PASS + 64.0 * window.x * window.y * window.z;
    for (int z = 0, step = planes_a_call(dst, work); z < dst.depth; z += step) {
        FvImage slab = fv_planes(dst, z, FV_MIN(step, dst.depth - z));
        if (enqueue_3d(x, samples(slab) * work))
            volumes(x)->select(x->stream, slab, fv_planes(src, z, slab.depth), window, rank);
    }
    return dst;
}

int fv_line_length(int least)
{
    int unit = 16;
    while (least > 16 * unit)
        unit *= 2;
    int radix = FV_MAX(FV_DIV_UP(least, unit), 1);
    return unit * (radix + (radix == 11 || radix == 13));
}

FvImage fv_spectrum_shape(FvTriple size)
{
    return fv_deepened(
        fv_shape(fv_line_length(FV_DIV_UP(size.x, 2)), fv_line_length(size.y), 1, FV_C64),
        fv_line_length(size.z));
}

void fv_pass_rows(FvExec *x, FvImage spectrum, FvRowPass pass)
{
    if (enqueue_3d(x, 4 * PASS * spectrum.width * pass.real.height * pass.real.depth))
        volumes(x)->pass_rows(x->stream, spectrum, pass);
}

void fv_pass_columns(FvExec *x, FvImage spectrum, FvColumnPass pass)
{
    if (enqueue_3d(x, samples(spectrum) * 8 * PASS))
        volumes(x)->pass_columns(x->stream, spectrum, pass);
}

FvImage fv_transform_3d(FvExec *x, FvImage spectrum, FvImage src)
{
    fv_pass_rows(x, spectrum, (FvRowPass){.action = FV_ROWS_LOAD, .real = src});
    fv_pass_columns(x, spectrum, (FvColumnPass){.from = fv_size_of(src)});
    return spectrum;
}

FvImage fv_filter_3d(FvExec *x, FvImage dst, FvImage src, FvImage work, FvImage transfer,
                     bool conjugate)
{
    fv_pass_rows(x, work, (FvRowPass){.action = FV_ROWS_LOAD, .real = src});
    fv_pass_columns(x, work,
                    (FvColumnPass){transfer.data, conjugate, fv_size_of(src), fv_size_of(dst)});
    fv_pass_rows(x, work, (FvRowPass){.action = FV_ROWS_STORE, .real = dst});
    return dst;
}
