/* The transforms of whole images, rows first and then columns, and the product of spectra. */
#include "cpu/fft/fft.h"

enum { LONGEST_ROW = 1 << 14, PAIRS = FV_LANES / 2 };

static void transform_rows(FvStream *s, FvImage dst, FvImage src, FvDirection direction,
                           float scale)
{
    if (FV_MIN(dst.width, src.width) > FV_LONGEST_PLAN)
        fv_fft_long_rows(s, dst, src, direction, scale);
    else
        fv_fft_short_rows(s, dst, src, direction, scale);
}

static void transform_columns(FvStream *s, FvImage image, FvDirection direction)
{
    if (image.height > 1)
        transform_rows(s, fv_transposed(image), fv_transposed(image), direction, 1);
}

/* Planar floats of even width as half as many complex numbers. */
static FvImage in_pairs(FvImage real)
{
    return fv_planar(fv_shape(real.width / 2, real.height, real.channels, FV_C64), real.data);
}

static void make_complex(FvStream *s, FvImage dst, FvImage real)
{
    memset(dst.data, 0, fv_image_bytes(dst));
    fv_cpu_extend(s, fv_real_part(dst), real, 0, 0, FV_BORDER_ZERO);
}

void fv_cpu_rfft(FvStream *s, FvImage spectrum, FvImage src)
{
    if (src.width == 1)
        make_complex(s, spectrum, src);
    else
        transform_rows(s, spectrum, in_pairs(src), FV_FROM_REAL, 1);
    transform_columns(s, spectrum, FV_FORWARD);
}

void fv_cpu_irfft(FvStream *s, FvImage dst, FvImage spectrum)
{
    transform_columns(s, spectrum, FV_INVERSE);
    if (dst.width == 1)
        fv_cpu_extend(s, dst, fv_real_part(spectrum), 0, 0, FV_BORDER_ZERO);
    else
        transform_rows(s, in_pairs(dst), spectrum, FV_TO_REAL, 1);
}

/* The right half of a real image's spectrum mirrors the left. */
static void mirror_tile(const void *context, FvTile *tile)
{
    const FvImage *image = context;
    ptrdiff_t width = image->width;
    for (int c = 0; c < image->channels; c++)
        for (int y = tile->top; y < tile->top + tile->height; y++) {
            FvComplex *restrict row = (FvComplex *)fv_address(image, 0, y, c);
            const FvComplex *restrict opposite =
                (FvComplex *)fv_address(image, 0, y ? image->height - y : 0, c);
            for (ptrdiff_t x = 1; x < width / 2; x++)
                row[width - x] = (FvComplex){opposite[x].re, -opposite[x].im};
        }
}

/* Half the work of a complex transform, for an even width. */
static void real_dft(FvStream *s, FvImage dst, FvImage src, float scale)
{
    FvImage samples = fv_real_part(dst), half = fv_resized(dst, dst.width / 2 + 1, dst.height);
    samples.x_stride = 1;
    fv_cpu_extend(s, samples, src, 0, 0, FV_BORDER_ZERO);
    transform_rows(s, half, fv_resized(dst, dst.width / 2, dst.height), FV_FROM_REAL, scale);
    transform_columns(s, half, FV_FORWARD);
    fv_for_tiles(s, fv_light_tiling(dst, dst.width, false), mirror_tile, &dst);
}

void fv_cpu_dft(FvStream *s, FvImage dst, FvImage src, bool inverse, float scale)
{
    if (src.type != FV_C64 && src.width % 2 == 0 && !inverse) {
        real_dft(s, dst, src, scale);
        return;
    }
    if (src.type != FV_C64) {
        make_complex(s, dst, src);
        src = dst;
    }
    FvDirection direction = inverse ? FV_INVERSE : FV_FORWARD;
    transform_rows(s, dst, src, direction, scale);
    transform_columns(s, dst, direction);
}

void fv_cpu_dft_rows(FvStream *s, FvImage dst, FvImage src)
{
    make_complex(s, dst, src);
    transform_rows(s, dst, dst, FV_FORWARD, 1);
}

typedef struct {
    FvImage dst, src, filter; /* each channel is one row */
    float re_scale, im_scale; /* of the filter's parts */
} Product;

/* FV_LANES points; the arrays may be the same. */
FV_INLINE void multiply_points(FvComplex *dst, const FvComplex *src, const FvComplex *filter,
                               float re_scale, float im_scale)
{
    FvFloats low = fv_get(src), high = fv_get(src + PAIRS);
    FvFloats a = FV_EVENS(low, high), b = FV_ODDS(low, high);
    low = fv_get(filter), high = fv_get(filter + PAIRS);
    FvFloats c = FV_EVENS(low, high) * re_scale, d = FV_ODDS(low, high) * im_scale;
    FvFloats re = a * c - b * d, im = a * d + b * c;
    fv_put(dst, FV_ZIP_LOW(re, im));
    fv_put(dst + PAIRS, FV_ZIP_HIGH(re, im));
}

static void multiply_by_complex(FvComplex *dst, const FvComplex *src, const FvComplex *filter,
                                int count, float re_scale, float im_scale)
{
    int i = 0;
    for (; i + FV_LANES <= count; i += FV_LANES)
        multiply_points(dst + i, src + i, filter + i, re_scale, im_scale);
    for (; i < count; i++) {
        FvComplex a = src[i], b = {filter[i].re * re_scale, filter[i].im * im_scale};
        dst[i] = (FvComplex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
}

static void multiply_by_real(FvComplex *dst, const FvComplex *src, const float *filter, int count,
                             float scale)
{
    for (int i = 0; i < count; i++) {
        float gain = filter[i] * scale;
        dst[i] = (FvComplex){src[i].re * gain, src[i].im * gain};
    }
}

static void product_tile(const void *context, FvTile *tile)
{
    const Product *job = context;
    for (int c = 0; c < job->dst.channels; c++) {
        FvComplex *dst = (FvComplex *)fv_address(&job->dst, tile->left, 0, c);
        const FvComplex *src = (FvComplex *)fv_address(&job->src, tile->left, 0, c);
        const void *filter =
            fv_address(&job->filter, tile->left, 0, job->filter.channels > 1 ? c : 0);
        if (job->filter.type == FV_C64)
            multiply_by_complex(dst, src, filter, tile->width, job->re_scale, job->im_scale);
        else
            multiply_by_real(dst, src, filter, tile->width, job->re_scale);
    }
}

static FvImage as_one_row(FvImage planar)
{
    planar.x_stride = 1;
    return fv_resized(planar, (int)fv_pixel_count(planar), 1);
}

void fv_cpu_filter_spectrum(FvStream *s, FvImage dst, FvImage src, FvImage filter, bool conjugate,
                            float scale)
{
    Product job = {as_one_row(dst), as_one_row(src), as_one_row(filter), scale,
                   conjugate ? -scale : scale};
    fv_for_tiles(s, fv_light_tiling(job.dst, LONGEST_ROW, false), product_tile, &job);
}

void fv_cpu_fourier_filter(FvStream *s, FvImage dst, FvImage src, FvImage spectrum, FvImage filter,
                           bool conjugate, float scale)
{
    fv_cpu_rfft(s, spectrum, src);
    fv_cpu_filter_spectrum(s, spectrum, spectrum, filter, conjugate, scale);
    fv_cpu_irfft(s, dst, spectrum);
}
