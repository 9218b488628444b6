/* Erosion and dilation by a disk. A block goes down the rows that its tile can see, and makes for
 * each a table of the maxima of its runs of 1, 2, 4... samples. Any chord of the disk is then two
 * entries, which a thread adds to the 32 results of its column. Minima are the maxima of
 * complements. Samples of 8 and 16 bits go two to a word, from two tiles. Bound by the reads of
 * shared memory: four for each unit of radius. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/samples.cuh"
#include "gpu/runtime/launch.cuh"

#include "backend/formulas/flood.h"
#include "backend/formulas/stencils.h"

enum { THREADS = 256, ROWS = 32, GROUP = 4 };
enum { MOST_CELLS = FV_DIV_UP(THREADS + 2 * FV_MAX_DISK_RADIUS, THREADS) };

struct Disk {
    FvImage dst, src;
    int radius, levels;
    unsigned across, complement;
    FvBorder border;
    /* The byte offsets of each chord's two entries. GROUP more at each end lead to zeros. */
    ushort2 chords[2 * (FV_MAX_DISK_RADIUS + GROUP) + 1];
};

/* Samples as unsigned keys: two of them, ROWS apart, where they fit. */
template <typename T> struct Keys {
    static constexpr int COUNT = sizeof(T) < 4 ? 2 : 1;

    DEVICE unsigned of(T sample)
    {
        return COUNT == 2 ? (unsigned)sample : fv_level_of((float)sample, false);
    }
    DEVICE float value(unsigned word, int half)
    {
        return COUNT == 2 ? to_float((T)(word >> 16 * half)) : fv_value_of_level(word, false);
    }
    DEVICE unsigned greatest(unsigned a, unsigned b, unsigned c)
    {
        return COUNT == 2 ? __vimax3_u16x2(a, b, c) : __vimax3_u32(a, b, c);
    }
};

/* `columns` are this thread's, or -1 for zeros. The samples are not used yet, so as not to wait. */
template <typename T, int CELLS>
DEVICE void fetch_row(T (&samples)[CELLS][Keys<T>::COUNT], const Disk &job,
                      const int (&columns)[CELLS], int y)
{
#pragma unroll
    for (int half = 0; half < Keys<T>::COUNT; half++) {
        int row = border_index(y + half * ROWS, job.src.height, job.border);
        const T *line = (const T *)job.src.data + offset_of(job.src, 0, row, (int)blockIdx.y);
#pragma unroll
        for (int k = 0; k < CELLS; k++)
            samples[k][half] = row < 0 || columns[k] < 0 ? 0 : line[columns[k] * job.src.x_stride];
    }
}

/* Two levels for each barrier. Entries whose run would leave the row are never read. */
template <typename T, int CELLS>
DEVICE void fill_table(unsigned *table, unsigned (&cells)[CELLS], int levels, int length)
{
    enum { PITCH = CELLS * THREADS };
    __syncthreads();
#pragma unroll
    for (int k = 0; k < CELLS; k++)
        table[k * THREADS] = cells[k];
    __syncthreads();
    for (int level = 1, run = 1; level < levels; level += 2, run *= 4, table += 2 * PITCH) {
#pragma unroll
        for (int k = 0; k < CELLS; k++) {
            unsigned *entry = table + k * THREADS;
            int room = length - k * THREADS - (int)threadIdx.x;
            if (2 * run <= room)
                entry[PITCH] = cells[k] = Keys<T>::greatest(cells[k], cells[k], entry[run]);
            if (4 * run <= room && level + 1 < levels)
                entry[2 * PITCH] = cells[k] =
                    Keys<T>::greatest(cells[k], entry[2 * run], entry[3 * run]);
        }
        __syncthreads();
    }
}

template <typename T>
DEVICE void add_chords(unsigned (&totals)[ROWS], const Disk &job, const unsigned *table, int y)
{
    const unsigned char *bytes = (const unsigned char *)table;
#pragma unroll
    for (int first = 0; first < ROWS; first += GROUP) {
        if (first + GROUP <= y - job.radius || first > y + job.radius)
            continue;
#pragma unroll
        for (int row = first; row < first + GROUP; row++) {
            ushort2 chord = job.chords[row - y + job.radius + GROUP];
            totals[row] = Keys<T>::greatest(totals[row], *(const unsigned *)(bytes + chord.x),
                                            *(const unsigned *)(bytes + chord.y));
        }
    }
}

template <typename T, int CELLS>
static __global__ void RESIDENT(THREADS, 3) disk_tiles(const __grid_constant__ Disk job)
{
    enum { COUNT = Keys<T>::COUNT };
    int x = (int)(blockIdx.x % job.across * THREADS + threadIdx.x), columns[CELLS];
    int top = (int)(blockIdx.x / job.across) * ROWS * COUNT, length = THREADS + 2 * job.radius;
#pragma unroll
    for (int k = 0; k < CELLS; k++)
        columns[k] = k * THREADS + (int)threadIdx.x < length
                         ? border_index(x + k * THREADS - job.radius, job.src.width, job.border)
                         : -1;
    unsigned *table = shared_memory<unsigned>() + threadIdx.x, totals[ROWS] = {}, cells[CELLS];
    table[job.levels * CELLS * THREADS] = 0;

    T samples[CELLS][COUNT];
    fetch_row<T>(samples, job, columns, top - job.radius);
    for (int y = -job.radius; y < ROWS + job.radius; y++) {
#pragma unroll
        for (int k = 0; k < CELLS; k++) {
            unsigned high = COUNT == 2 ? Keys<T>::of(samples[k][COUNT - 1]) << 16 : 0;
            cells[k] = (Keys<T>::of(samples[k][0]) | high) ^ job.complement;
        }
        fetch_row<T>(samples, job, columns, top + y + 1);
        fill_table<T>(table, cells, job.levels, length);
        add_chords<T>(totals, job, table, y);
    }

#pragma unroll 1
    for (int half = 0; half < COUNT && x < job.dst.width; half++, top += ROWS)
        with_output(job.dst, [&](auto *data) {
            data += offset_of(job.dst, x, top, (int)blockIdx.y);
#pragma unroll
            for (int row = 0; row < ROWS; row++, data += job.dst.y_stride)
                if (top + row < job.dst.height)
                    store(data, Keys<T>::value(totals[row] ^ job.complement, half));
        });
}

template <typename T> static void launch_disk(FvStream *s, Disk &job)
{
    int cells = job.radius <= THREADS / 2 ? 2 : MOST_CELLS, pitch = cells * THREADS;
    auto offset = [&](int level, int column) {
        return (unsigned short)((level * pitch + column) * sizeof(unsigned));
    };
    for (int dy = -job.radius - GROUP; dy <= job.radius + GROUP; dy++) {
        FvChord chord = abs(dy) <= job.radius ? fv_chord(job.radius, dy)
                                              : FvChord{job.radius, job.levels, -job.radius};
        job.chords[dy + job.radius + GROUP] = {offset(chord.level, job.radius - chord.half),
                                               offset(chord.level, job.radius + chord.last)};
    }
    dim3 blocks(job.across * FV_DIV_UP(job.dst.height, ROWS * Keys<T>::COUNT), job.dst.channels);
    launch(s, cells == 2 ? disk_tiles<T, 2> : disk_tiles<T, MOST_CELLS>,
           {blocks, dim3(THREADS), offset(job.levels, THREADS)}, job);
}

void gpu_disk_morphology(FvStream *s, FvImage dst, FvImage src, int radius, bool greatest,
                         FvBorder border)
{
    Disk job = {dst,
                src,
                radius,
                fv_chord(radius, 0).level + 1,
                (unsigned)FV_DIV_UP(dst.width, THREADS),
                greatest ? 0 : ~0U,
                border,
                {}};
    if (src.type == FV_U8)
        launch_disk<uint8_t>(s, job);
    else if (src.type == FV_U16)
        launch_disk<uint16_t>(s, job);
    else if (src.type == FV_I32)
        launch_disk<int32_t>(s, job);
    else
        launch_disk<float>(s, job);
}
