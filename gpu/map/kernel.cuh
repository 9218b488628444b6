/* All of a compiled map but its arithmetic, which source.cu writes. NVRTC compiles it at run time.
 *
 * Strides along x and alignments are constants here. So each sample is picked from an aligned unit
 * of up to 16 bytes, and the compiler loads each unit once, however many samples come from it. */
#pragma once

#define FV_FORMULA static __device__ __forceinline__
#include "core/sample.h"
#include "gpu/map/arguments.cuh"

/* In bytes. Rows, runs and planes begin PHASE past a multiple of UNIT. A C_STRIDE of 0 leaves the
 * distance between channels to the arguments. */
template <int INDEX_, typename Sample_, int X_STRIDE_, int C_STRIDE_, int UNIT_, int PHASE_>
struct Layout {
    using Sample = Sample_;
    static constexpr int INDEX = INDEX_, UNIT = UNIT_, PHASE = PHASE_;
    static constexpr int X_STRIDE = X_STRIDE_, C_STRIDE = C_STRIDE_;

    /* Where offsets for this pixel and channel count from. */
    FV_FORMULA char *base(const MapArguments &job, int x, int y, int channel)
    {
        const MapImage &image = job.images[INDEX];
        char *pixel = image.data + y * image.y_stride + (long long)x * X_STRIDE;
        return C_STRIDE ? pixel : pixel + channel * image.c_stride;
    }
    FV_FORMULA int offset(int dx, int channel)
    {
        return PHASE + dx * X_STRIDE + channel * C_STRIDE;
    }
};

template <int BYTES> struct UnitOf;
template <> struct UnitOf<1> {
    using Type = uint8_t;
};
template <> struct UnitOf<2> {
    using Type = uint16_t;
};
template <> struct UnitOf<4> {
    using Type = unsigned;
};
template <> struct UnitOf<8> {
    using Type = uint2;
};
template <> struct UnitOf<16> {
    using Type = uint4;
};

FV_FORMULA unsigned word_of(unsigned unit, int /*index*/)
{
    return unit;
}

FV_FORMULA unsigned word_of(uint2 unit, int index)
{
    return index ? unit.y : unit.x;
}

FV_FORMULA unsigned word_of(uint4 unit, int index)
{
    return index == 0 ? unit.x : index == 1 ? unit.y : index == 2 ? unit.z : unit.w;
}

/* ---- Samples within words. Converting by the bits of 2^23 keeps off the slow converter. ---- */

constexpr float WHOLE = 0x1p23f;

/* Equals fv_from_u8. */
FV_FORMULA float decode(uint8_t /*type*/, unsigned word, int byte)
{
    constexpr float high = 0x1.01p-8f, low = (float)(1.0 / 255 / high - 1);
    float biased = __uint_as_float(__byte_perm(word, __float_as_uint(WHOLE), 0x7650 + byte));
    float rough = __fmaf_rn(biased, high, -WHOLE * high);
    return __fmaf_rn(rough, low, rough);
}

FV_FORMULA float decode(uint16_t /*type*/, unsigned word, int byte)
{
    return fv_from_u16((uint16_t)(word >> 8 * byte));
}

FV_FORMULA float decode(int32_t /*type*/, unsigned word, int /*byte*/)
{
    return (float)(int32_t)word;
}

FV_FORMULA float decode(float /*type*/, unsigned word, int /*byte*/)
{
    return __uint_as_float(word);
}

/* The sample is in the low bytes of the result. */
template <typename Unsigned> FV_FORMULA unsigned encode(Unsigned /*type*/, float value)
{
    return __float_as_uint(__fadd_rz(__saturatef(value) * (Unsigned)-1 + 0.5f, WHOLE));
}

FV_FORMULA unsigned encode(int32_t /*type*/, float value)
{
    return fv_to_i32(value);
}

FV_FORMULA unsigned encode(float /*type*/, float value)
{
    return __float_as_uint(value);
}

template <typename Sample> FV_FORMULA unsigned pack(const float *values)
{
    unsigned first = encode(Sample(), values[0]);
    if (sizeof(Sample) == 4)
        return first;
    unsigned second = encode(Sample(), values[1]);
    if (sizeof(Sample) == 2)
        return __byte_perm(first, second, 0x5410);
    unsigned rest = __byte_perm(encode(Sample(), values[2]), encode(Sample(), values[3]), 0x40);
    return __byte_perm(__byte_perm(first, second, 0x40), rest, 0x5410);
}

/* ---- What follows from one byte at great cost is worked out by each block for all 256 ---- */

FV_FORMULA float &entry(int table, unsigned level)
{
    static __shared__ float tables[MAP_TABLES][256];
    return tables[table][level];
}

FV_FORMULA float entry_for(int table, float sample)
{
    return entry(table, encode(uint8_t(), sample) & 255);
}

template <typename Table> FV_FORMULA float fetch(const MapArguments &job, int channel, float index)
{
    return *(const float *)(Table::base(job, (int)index, 0, channel) + Table::offset(0, channel));
}

/* ---- The two kinds of pixel that a map's arithmetic is run for ---- */

struct InnerPixel {
    const MapArguments &job;
    int run_x, band_y, step_x, step_y;

    template <typename In> __device__ float load(int channel, int dx, int dy, FvBorder) const
    {
        int offset = In::offset(step_x + dx, channel), within = offset & (In::UNIT - 1);
        const char *row =
            In::base(job, run_x, band_y, channel) + (step_y + dy) * job.images[In::INDEX].y_stride;
        if constexpr (sizeof(typename In::Sample) == sizeof(double)) {
            return (float)*(const double *)(row + offset);
        } else {
            auto unit = *(const typename UnitOf<In::UNIT>::Type *)(row + (offset - within));
            return decode(typename In::Sample(), word_of(unit, within / 4), within % 4);
        }
    }
    __device__ float column() const
    {
        return (float)(run_x + step_x);
    }
    __device__ float row() const
    {
        return (float)(band_y + step_y);
    }
};

struct RimPixel {
    const MapArguments &job;
    int x, y;

    template <typename In> __device__ float load(int channel, int dx, int dy, FvBorder border) const
    {
        using Bits = typename UnitOf<sizeof(typename In::Sample)>::Type;
        int at_x = dx ? fv_border_index(x + dx, job.width, border) : x;
        int at_y = dy ? fv_border_index(y + dy, job.height, border) : y;
        if (at_x < 0 || at_y < 0)
            return 0;
        const char *sample = In::base(job, at_x, at_y, channel) + In::offset(0, channel);
        if constexpr (sizeof(Bits) == sizeof(double))
            return (float)*(const double *)sample;
        else
            return decode(typename In::Sample(), *(const Bits *)sample, 0);
    }
    __device__ float column() const
    {
        return (float)x;
    }
    __device__ float row() const
    {
        return (float)y;
    }
};

/* The rim's pixels are counted beside the interior first, then above and below it. */
template <typename Map> FV_FORMULA void run_rim(const MapArguments &job, unsigned index)
{
    using Dst = typename Map::Dst;
    int inner_width = job.right - job.left, inner_height = job.bottom - job.top;
    unsigned side_width = job.width - inner_width, beside = side_width * inner_height;
    RimPixel at = {job, 0, 0};
    if (index < beside) {
        at.x = index % side_width;
        at.x += at.x < job.left ? 0 : inner_width;
        at.y = job.top + index / side_width;
    } else {
        at.x = (index - beside) % job.width;
        at.y = (index - beside) / job.width;
        at.y += at.y < job.top ? 0 : inner_height;
    }
    float out[Map::CHANNELS];
    Map::compute(at, job.constants, out, 1);
    using Bits = typename UnitOf<sizeof(typename Dst::Sample)>::Type;
#pragma unroll
    for (int c = 0; c < Map::CHANNELS; c++)
        *(Bits *)(Dst::base(job, at.x, at.y, c) + Dst::offset(0, c)) =
            (Bits)encode(typename Dst::Sample(), out[c]);
}

/* Writes the warp's runs of one row and plane, which begin at `row`; of their bytes, those from
 * `first` to `end`. A run of several units goes through shared memory, to fill whole sectors. */
template <typename Dst>
FV_FORMULA void store_runs(char *row, const float *values, int first, int end)
{
    using Unit = typename UnitOf<Dst::UNIT>::Type;
    constexpr int BYTES = RUN * Dst::X_STRIDE, EACH = 4 / sizeof(typename Dst::Sample);
    union Run {
        unsigned words[BYTES / 4];
        Unit first_unit;
    } run;
#pragma unroll
    for (int i = 0; i < BYTES / 4; i++)
        run.words[i] = pack<typename Dst::Sample>(values + i * EACH);

    int lane = threadIdx.x % 32;
    if (BYTES == Dst::UNIT) {
        if (lane * BYTES >= first && lane * BYTES < end)
            ((Unit *)row)[lane] = run.first_unit;
        return;
    }
    static __shared__ Run stage[MAP_THREADS];
    __syncwarp();
    stage[threadIdx.x] = run;
    __syncwarp();
    const Unit *units = (const Unit *)(stage + threadIdx.x - lane);
#pragma unroll
    for (int i = 0; i < BYTES / Dst::UNIT; i++) {
        int unit = i * 32 + lane;
        if (unit * Dst::UNIT >= first && unit * Dst::UNIT < end)
            ((Unit *)row)[unit] = units[unit];
    }
}

template <typename Map> FV_FORMULA void run_interior(const MapArguments &job, unsigned warp)
{
    using Dst = typename Map::Dst;
    int warp_x = warp % job.across * 32 * RUN, y = job.top + warp / job.across * Map::ROWS;
    if (y >= job.bottom)
        return;
    /* A lane in the rim repeats the nearest run, and stores nothing. */
    int x = min(max(warp_x + (int)threadIdx.x % 32 * RUN, job.left), job.right - RUN);
    constexpr bool is_planar = Dst::C_STRIDE == 0;
    float out[Map::ROWS][Map::CHANNELS * RUN]; /* in the order of the output's memory */
#pragma unroll
    for (int row = 0; row < Map::ROWS; row++)
#pragma unroll
        for (int i = 0; i < RUN; i++)
            Map::compute(InnerPixel{job, x, y, i, row}, job.constants,
                         out[row] + (is_planar ? i : i * Map::CHANNELS), is_planar ? RUN : 1);

    int first = max(job.left - warp_x, 0) * Dst::X_STRIDE;
    int end = min(job.right - warp_x, 32 * RUN) * Dst::X_STRIDE;
#pragma unroll
    for (int row = 0; row < Map::ROWS; row++)
#pragma unroll
        for (int c = 0; c < (is_planar ? Map::CHANNELS : 1); c++)
            store_runs<Dst>(Dst::base(job, warp_x, y + row, c), out[row] + c * RUN, first, end);
}

template <typename Map> FV_FORMULA void run_map(const MapArguments &job)
{
    if (Map::HAS_TABLES) {
#pragma unroll 1
        for (unsigned level = threadIdx.x; level < 256; level += MAP_THREADS)
            Map::tabulate(level, job.constants);
        __syncthreads();
    }
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory"); /* it starts early: see launch_early */
#endif
    unsigned thread = blockIdx.x * MAP_THREADS + threadIdx.x;
    if (blockIdx.x >= job.rim_blocks)
        run_interior<Map>(job,
                          (blockIdx.x - job.rim_blocks) * (MAP_THREADS / 32) + threadIdx.x / 32);
    else if (thread < job.rim_pixels)
        run_rim<Map>(job, thread);
}
