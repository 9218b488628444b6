/* The passes of a convolution by FFT, each with the transform of lines that planes have too. */
#include "backend/formulas/lucy.h"
#include "cpu/fft/fft.h"
#include "cpu/volumes/volumes.h"

typedef struct {
    FvImage spectrum;
    FvRowPass pass;
    FvComplex twists[FV_LONGEST_LINE];
} Rows;

/* `row` has the inverse transform's values, and gets those for the forward one. */
static void act(const FvRowPass *pass, float *restrict row, ptrdiff_t at)
{
    float *restrict real = (float *)pass->real.data + at;
    int width = pass->real.width;
    if (pass->action == FV_ROWS_LOAD) {
        memcpy(row, real, width * sizeof *row);
        return;
    }
    if (pass->action == FV_ROWS_DIVIDE) {
        for (int x = 0; x < width; x++)
            row[x] = fv_lucy_shortfall(real[x], row[x]);
        return;
    }
    for (int x = 0; pass->weights && x < width; x++)
        row[x] = fv_lucy_corrected(real[x], row[x] * pass->weights[at + x]);
    for (int x = 0; pass->gains && x < width; x++)
        row[x] *= pass->gains[at + x];
    for (int x = 0; pass->previous && x < width; x++) {
        float estimate = row[x];
        row[x] = fv_lucy_carried(estimate, pass->previous[at + x], pass->momentum);
        pass->previous[at + x] = estimate;
    }
    memcpy(real, row, width * sizeof *row);
}

static void act_on_tile(const void *context, FvTile *tile)
{
    const Rows *job = context;
    FvImage real = job->pass.real, spectrum = job->spectrum;
    int half = spectrum.width;
    float row[2 * FV_LONGEST_LINE] = {0}, *upper = row + half;
    for (int i = tile->top; i < tile->top + tile->height; i++) {
        int y = i % real.height, z = i / real.height;
        FvComplex *line =
            (FvComplex *)spectrum.data + y * spectrum.y_stride + z * spectrum.z_stride;
        for (int x = 0; job->pass.action != FV_ROWS_LOAD && x < half; x++) {
            row[x] = line[x].re * job->twists[x].re + line[x].im * job->twists[x].im;
            upper[x] = line[x].re * job->twists[x].im - line[x].im * job->twists[x].re;
        }
        act(&job->pass, row, y * real.y_stride + z * real.z_stride);
        memset(row + real.width, 0, (2 * (size_t)half - real.width) * sizeof *row);
        for (int x = 0; job->pass.action != FV_ROWS_STORE && x < half; x++)
            line[x] = (FvComplex){row[x] * job->twists[x].re + upper[x] * job->twists[x].im,
                                  row[x] * job->twists[x].im - upper[x] * job->twists[x].re};
    }
}

/* The first rows of the first planes, with the planes for channels. */
static FvImage rows_of(FvImage spectrum, int height, int depth)
{
    FvImage rows = fv_plane(fv_resized(spectrum, spectrum.width, height), 0);
    rows.channels = depth;
    rows.c_stride = spectrum.z_stride;
    return rows;
}

static void transform(FvStream *s, FvImage lines, FvDirection direction)
{
    fv_fft_short_rows(s, lines, lines, direction, 1);
}

void fv_cpu_pass_rows(FvStream *s, FvImage spectrum, FvRowPass pass)
{
    Rows job = {.spectrum = spectrum, .pass = pass};
    for (int x = 0; x < spectrum.width; x++)
        job.twists[x] = fv_root_of_unity(x, 4 * (int64_t)spectrum.width);
    FvImage rows = rows_of(spectrum, pass.real.height, pass.real.depth);
    if (pass.action != FV_ROWS_LOAD)
        transform(s, rows, FV_INVERSE);
    fv_for_tiles(s, fv_volume_tiling(pass.real, pass.real.width), act_on_tile, &job);
    if (pass.action != FV_ROWS_STORE)
        transform(s, rows, FV_FORWARD);
}

typedef struct {
    FvImage spectrum;
    FvColumnPass pass;
} Columns;

static void clear_tile(const void *context, FvTile *tile)
{
    const Columns *job = context;
    size_t width = (size_t)job->spectrum.width;
    for (int i = tile->top; i < tile->top + tile->height; i++)
        if (i % job->spectrum.height >= job->pass.from.y ||
            i / job->spectrum.height >= job->pass.from.z)
            memset((FvComplex *)job->spectrum.data + i * width, 0, width * sizeof(FvComplex));
}

static void multiply_tile(const void *context, FvTile *tile)
{
    const Columns *job = context;
    size_t width = (size_t)job->spectrum.width, first = tile->top * width;
    FvComplex *restrict terms = (FvComplex *)job->spectrum.data + first;
    const FvComplex *restrict factors = (const FvComplex *)job->pass.transfer + first;
    float scale = 1 / (float)fv_pixel_count(job->spectrum);
    float imaginary_scale = job->pass.conjugate ? -scale : scale;
    for (size_t i = 0; i < tile->height * width; i++) {
        FvComplex a = terms[i], b = {factors[i].re * scale, factors[i].im * imaginary_scale};
        terms[i] = (FvComplex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
}

void fv_cpu_pass_columns(FvStream *s, FvImage spectrum, FvColumnPass pass)
{
    Columns job = {spectrum, pass};
    FvTiling tiling = fv_volume_tiling(spectrum, spectrum.width);
    FvImage planes = fv_resized(spectrum, spectrum.width * spectrum.height, 1);
    FvImage along_z = fv_transposed(fv_plane(fv_swapped_yz(planes), 0));
    fv_for_tiles(s, tiling, clear_tile, &job);
    transform(s, fv_transposed(rows_of(spectrum, spectrum.height, pass.from.z)), FV_FORWARD);
    transform(s, along_z, FV_FORWARD);
    if (!pass.transfer)
        return;
    fv_for_tiles(s, tiling, multiply_tile, &job);
    transform(s, along_z, FV_INVERSE);
    transform(s, fv_transposed(rows_of(spectrum, spectrum.height, pass.to.z)), FV_INVERSE);
}
