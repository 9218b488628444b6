#include "bench/timers/npp_routines.h"

#include <nppi.h>

static size_t picture_bytes(const NppCall *c)
{
    return (size_t)c->step * (size_t)c->size.height;
}

static NppStatus copy(const NppCall *c)
{
    return nppiCopy_8u_C3R_Ctx(PLAIN(c), c->context);
}

static NppStatus copy_bytes(const NppCall *c)
{
    cudaError_t status = cudaMemcpyAsync(c->dst, c->src, picture_bytes(c), cudaMemcpyDeviceToDevice,
                                         c->context.hStream);
    return status == cudaSuccess ? NPP_SUCCESS : NPP_MEMCPY_ERROR;
}

static NppStatus gauss_5x5(const NppCall *c)
{
    return nppiFilterGauss_8u_C3R_Ctx(PLAIN(c), NPP_MASK_SIZE_5_X_5, c->context);
}

static NppStatus gauss_5x5_border(const NppCall *c)
{
    return nppiFilterGaussBorder_8u_C3R_Ctx(BORDERED(c), NPP_MASK_SIZE_5_X_5, BORDER, c->context);
}

static NppStatus gauss_taps(const NppCall *c)
{
    return nppiFilterGaussAdvanced_8u_C3R_Ctx(PLAIN(c), c->side, c->weights, c->context);
}

static NppStatus gauss_taps_border(const NppCall *c)
{
    return nppiFilterGaussAdvancedBorder_8u_C3R_Ctx(BORDERED(c), c->side, c->weights, BORDER,
                                                    c->context);
}

static NppStatus row_column(const NppCall *c)
{
    NppStatus status = nppiFilterRow32f_8u_C3R_Ctx(c->src, c->step, c->scratch, c->step, c->size,
                                                   c->weights, c->side, c->side / 2, c->context);
    if (status < 0)
        return status;
    return nppiFilterColumn32f_8u_C3R_Ctx(c->scratch, c->step, c->dst, c->dst_step, c->size,
                                          c->weights, c->side, c->side / 2, c->context);
}

static NppStatus row_column_integer(const NppCall *c)
{
    NppStatus status =
        nppiFilterRow_8u_C3R_Ctx(c->src, c->step, c->scratch, c->step, c->size, c->integers,
                                 c->side, c->side / 2, c->divisor, c->context);
    if (status < 0)
        return status;
    return nppiFilterColumn_8u_C3R_Ctx(c->scratch, c->step, c->dst, c->dst_step, c->size,
                                       c->integers, c->side, c->side / 2, c->divisor, c->context);
}

static NppStatus box(const NppCall *c)
{
    return nppiFilterBox_8u_C3R_Ctx(PLAIN(c), window(c), center(c), c->context);
}

static NppStatus box_border(const NppCall *c)
{
    return nppiFilterBoxBorder_8u_C3R_Ctx(BORDERED(c), window(c), center(c), BORDER, c->context);
}

static NppStatus box_advanced(const NppCall *c)
{
    return nppiFilterBoxBorderAdvanced_8u_C3R_Ctx(BORDERED(c), window(c), center(c), BORDER,
                                                  c->scratch, c->context);
}

static size_t box_advanced_bytes(const NppCall *c)
{
    int bytes = 0;
    nppiFilterBoxBorderAdvancedGetDeviceBufferSize(c->size, 3, &bytes);
    return (size_t)bytes;
}

static NppStatus filter(const NppCall *c)
{
    return nppiFilter32f_8u_C3R_Ctx(PLAIN(c), c->weights, window(c), center(c), c->context);
}

static NppStatus filter_border(const NppCall *c)
{
    return nppiFilterBorder32f_8u_C3R_Ctx(BORDERED(c), c->weights, window(c), center(c), BORDER,
                                          c->context);
}

static NppStatus filter_integer(const NppCall *c)
{
    return nppiFilter_8u_C3R_Ctx(PLAIN(c), c->integers, window(c), center(c), c->divisor,
                                 c->context);
}

static NppStatus median(const NppCall *c)
{
    return nppiFilterMedian_8u_C3R_Ctx(PLAIN(c), window(c), center(c), c->scratch, c->context);
}

static size_t median_bytes(const NppCall *c)
{
    Npp32u bytes = 0;
    nppiFilterMedianGetBufferSize_8u_C3R_Ctx(c->size, window(c), &bytes, c->context);
    return bytes;
}

static NppStatus median_border(const NppCall *c)
{
    return nppiFilterMedianBorder_8u_C3R_Ctx(BORDERED(c), window(c), center(c), c->scratch, BORDER,
                                             c->context);
}

static size_t median_border_bytes(const NppCall *c)
{
    Npp32u bytes = 0;
    nppiFilterMedianBorderGetBufferSize_8u_C3R_Ctx(c->size, window(c), &bytes, BORDER, c->context);
    return bytes;
}

static NppStatus bilateral(const NppCall *c)
{
    const float range = 0.1f * 255, sigma = 3; /* the step's defaults */
    return nppiFilterBilateralGaussBorder_8u_C3R_Ctx(BORDERED(c), c->side / 2, 1, range * range,
                                                     sigma * sigma, BORDER, c->context);
}

static NppStatus dilate(const NppCall *c)
{
    return nppiDilate_8u_C3R_Ctx(PLAIN(c), c->mask, window(c), center(c), c->context);
}

static NppStatus sobel(const NppCall *c)
{
    return nppiFilterSobelVert_8u_C3R_Ctx(PLAIN(c), c->context);
}

static NppStatus sobel_border(const NppCall *c)
{
    return nppiFilterSobelVertBorder_8u_C3R_Ctx(BORDERED(c), BORDER, c->context);
}

static NppStatus gray(const NppCall *c)
{
    static const Npp32f rec709[] = {0.2126f, 0.7152f, 0.0722f};
    return nppiColorToGray_8u_C3C1R_Ctx(PLAIN(c), rec709, c->context);
}

static NppStatus lanczos(const NppCall *c)
{
    NppiRect from = {0, 0, c->size.width, c->size.height};
    NppiRect to = {0, 0, c->dst_size.width, c->dst_size.height};
    return nppiResize_8u_C3R_Ctx(c->src, c->step, c->size, from, c->dst, c->dst_step, c->dst_size,
                                 to, NPPI_INTER_LANCZOS, c->context);
}

const NppRoutine npp_routines[] = {
    {"Copy", copy, TAKES_NOTHING, 3, NULL},
    {"cudaMemcpy", copy_bytes, TAKES_NOTHING, 3, NULL},
    {"FilterGauss5x5", gauss_5x5, TAKES_NOTHING, 3, NULL},
    {"FilterGaussBorder5x5", gauss_5x5_border, TAKES_NOTHING, 3, NULL},
    {"FilterGaussAdvanced", gauss_taps, TAKES_KERNEL, 3, NULL},
    {"FilterGaussAdvancedBorder", gauss_taps_border, TAKES_KERNEL, 3, NULL},
    {"FilterRowColumn32f", row_column, TAKES_KERNEL, 3, picture_bytes},
    {"FilterRowColumn", row_column_integer, TAKES_KERNEL, 3, picture_bytes},
    {"FilterBox", box, TAKES_SIDE, 3, NULL},
    {"FilterBoxBorder", box_border, TAKES_SIDE, 3, NULL},
    {"FilterBoxBorderAdvanced", box_advanced, TAKES_SIDE, 3, box_advanced_bytes},
    {"Filter32f", filter, TAKES_KERNEL, 3, NULL},
    {"FilterBorder32f", filter_border, TAKES_KERNEL, 3, NULL},
    {"Filter", filter_integer, TAKES_KERNEL, 3, NULL},
    {"FilterMedian", median, TAKES_SIDE, 3, median_bytes},
    {"FilterMedianBorder", median_border, TAKES_SIDE, 3, median_border_bytes},
    {"FilterBilateralGaussBorder", bilateral, TAKES_SIDE, 3, NULL},
    {"Dilate", dilate, TAKES_SIDE, 3, NULL},
    {"FilterSobelVert", sobel, TAKES_NOTHING, 3, NULL},
    {"FilterSobelVertBorder", sobel_border, TAKES_NOTHING, 3, NULL},
    {"ColorToGray", gray, TAKES_NOTHING, 1, NULL},
    {"ResizeLanczos", lanczos, TAKES_WIDTH, 3, NULL},
    {0},
};
