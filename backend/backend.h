/* What a back end provides: memory, streams of work, and primitives. It knows no operation by
 * name. Operations reach the primitives through backend/primitives.h, never directly. */
#pragma once

#include "backend/formulas/resample.h"
#include "core/error.h"
#include "core/image.h"
#include "core/map/map.h"
#include "core/sample.h"
#include "core/stream.h"

FV_BEGIN_C

/* When a back end that can turns a map into a kernel of its own. Results do not depend on it. */
typedef enum { FV_COMPILE_WHEN_HOT, FV_COMPILE_ALWAYS, FV_COMPILE_NEVER } FvCompiling;

typedef struct {
    int threads;         /* for the CPU back end; 0 is one for each core */
    int gpu;             /* which card */
    size_t memory_limit; /* of the card's memory; 0 is most of what is free */
    FvCompiling compiling;
} FvDeviceOptions;

typedef struct {
    char name[128];
    char architecture[32]; /* "sm_90", "x86-64-v3" */
    int processors;        /* multiprocessors, or threads */
    /* The card's own memory; all zero on the CPU. `reserved` is what the pool holds. */
    size_t memory_total, memory_limit, memory_reserved, memory_used;
    int version_count;
    struct {
        char name[16], value[32];
    } versions[8];
    uint64_t fft_plans; /* made since the start */
    uint64_t compiled_maps, uncompilable_maps;
    bool warm; /* `warm_up` has finished */
    int cards; /* that the machine has for this back end */
} FvDeviceInfo;

/* Weights in host memory: dst[i] is the sum of weights[k] * src[i + k - origin]. */
typedef struct {
    const float *weights;
    int count, origin;
} FvTaps;

/* The columns of a row of `moments`. They are of the finite samples; with none, count is 0 and
 * sum is 0, and the rest are NaN. */
enum {
    FV_MOMENT_MIN,
    FV_MOMENT_MAX,
    FV_MOMENT_MEAN,
    FV_MOMENT_STDDEV,
    FV_MOMENT_SUM,
    FV_MOMENT_COUNT,
    FV_MOMENTS
};

/* The rows and the columns of `min_max_loc`. All are NaN where no sample is finite. */
enum { FV_LOWEST, FV_HIGHEST, FV_EXTREMES };
enum { FV_EXTREME_VALUE, FV_EXTREME_X, FV_EXTREME_Y, FV_EXTREME_COLUMNS };

/* The rows of a `region_stats`. All are 0 for a label that no pixel has. */
enum {
    FV_REGION_AREA,
    FV_REGION_SUM,    /* of the finite values */
    FV_REGION_FINITE, /* how many those are */
    FV_REGION_SUM_X,
    FV_REGION_SUM_Y,
    FV_REGION_RIGHT, /* one past the last column */
    FV_REGION_BOTTOM,
    FV_REGION_LEFT,
    FV_REGION_TOP,
    FV_REGION_STATS
};

/* The channels of what `compact` writes. */
enum { FV_POINT_X, FV_POINT_Y, FV_POINT_VALUES };

/* Equal cells over a picture, each with a center. */
typedef struct {
    int columns, rows;
    float weight; /* of a squared distance in pixels, beside a squared difference of features */
} FvSlicGrid;

/* The values that a table's entries cover. With `smooth` the first entry lies at `low` and the last
 * at `high`, with straight lines between. Otherwise each is a bin, as in `histogram`. */
typedef struct {
    double low, high;
    bool smooth;
} FvDomain;

/* Where `warp` reads for each pixel of its dst. Pixels' centers lie at whole coordinates. */
typedef struct {
    FvImage
        coordinates;  /* dst's size, with an x and a y; without channels, the pixel's own place */
    double matrix[9]; /* by rows; takes that (x, y, 1) to a multiple of the place in src */
    FvFilter filter;  /* POINT, LINEAR or CUBIC */
    FvBorder border;
    FvImage fill; /* one pixel of F32: for FV_BORDER_ZERO's zeros, and places that are not finite */
} FvWarp;

/* A neighbor at (dx, dy) whose color is d away, over all channels, has the weight
 * exp(-(dx^2 + dy^2) / (2 sigma^2) - d^2 / (2 range^2)). */
typedef struct {
    int radius_x, radius_y;
    float sigma, range;
    FvBorder border;
} FvBilateral;

/* What `trace_contours` traces. Each label but 0 is a region, which has loops around it and its
 * holes. */
typedef struct {
    FvImage labels; /* one channel of I32 */
    FvImage values; /* one channel of F32, or none */
    float level;    /* with values, a point lies where they pass this; without, halfway */
    bool diagonals; /* pixels that meet at a corner share a loop */
} FvContours;

/* The channels of its polygons, and the columns of its counts. */
enum {
    FV_POLYGON_LABEL,
    FV_POLYGON_IS_HOLE,
    FV_POLYGON_START,
    FV_POLYGON_LENGTH,
    FV_POLYGON_FIELDS
};
enum { FV_CONTOUR_CRACKS, FV_CONTOUR_POLYGONS, FV_CONTOUR_POINTS, FV_CONTOUR_COUNTS };

/* Row i of a projection has the angle first + i * step, in radians. A place falls in its bin
 * origin + round(x cos angle + y sin angle), if there is one. A shear divides both factors by the
 * larger, so that the bins keep step with the pixels at every angle. */
typedef struct {
    double first, step;
    int origin;
    bool shears;
} FvHoughAngles;

typedef struct {
    float rate, weight;
} FvBiharmonicStep;

/* Where the patch around a neighbor differs from a pixel's own by the mean square d^2, over all
 * channels, that neighbor has the weight exp(-max(d^2 - 2 sigma^2, 0) / h^2). */
typedef struct {
    int radius, patch; /* of the window and of a patch; both at least 1 */
    float h, sigma;
    FvBorder border;
} FvNlmeans;

/* A grid from the top left that covers an image. What it reaches past the image is mirrored about
 * the last column or row. */
typedef struct {
    int width, height; /* of a cell */
    int across, down;
} FvClaheGrid;

enum {
    FV_MAX_TAPS = 4095, /* along one axis of `separable`, `box` and `correlate` */
    FV_MAX_RANK_RADIUS = 50,
    FV_MAX_DISK_RADIUS = 250,
    FV_MAX_FLOOD_PIXELS = 1 << 30,
    FV_MAX_BINS = 65536,
    FV_MAX_FEATURES = 3,
    FV_MAX_BILATERAL_RADIUS = 50,
    FV_MAX_BILATERAL_CHANNELS = 4, /* of `nlmeans` too */
    FV_MAX_NLMEANS_RADIUS = 15,
    FV_MAX_NLMEANS_PATCH = 5,
    FV_MAX_CLAHE_CELLS = 64,
    FV_MAX_CLAHE_BINS = 4096,
};

/* Unless it says otherwise, a primitive
 *  - takes views with any strides; reads U8, U16, F32 and I32, and writes U8, U16 and F32;
 *  - computes in float, each channel on its own, and knows nothing of alpha or kind;
 *  - has a dst of src's size and channels, which overlaps no input;
 *  - has read any argument in host memory by the time that it returns;
 *  - gives the same bits for the same input, whatever the load and the number of threads;
 *  - takes its scratch from the stream, within the bound that backend/primitives.c counts;
 *  - records a failure in the stream, and looks at fv_stream_alive during long work. */
typedef struct {
    /* Also reads F64, and writes I32 and F64. */
    void (*map)(FvStream *s, FvImage dst, const FvMap *map);

    /* dst(x, y) = src(x - left, y - top), for a dst of any size. Between equal types (any
     * of them) it copies the bits. */
    void (*extend)(FvStream *s, FvImage dst, FvImage src, int left, int top, FvBorder border);

    /* Correlates the rows and the columns. dst has any size. */
    void (*separable)(FvStream *s, FvImage dst, FvImage src, FvTaps along_x, FvTaps along_y,
                      FvBorder border);

    /* The mean of each window, at about the same cost for any radius. */
    void (*box)(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y, FvBorder border);

    /* dst(x, y) is the sum of kernel(i, j) * src(x + i - origin_x, y + j - origin_y), term by
     * term; one whose weight is 0 may be left out. The kernel is one channel of F32 in the back
     * end's memory. dst has any size. */
    void (*correlate)(FvStream *s, FvImage dst, FvImage src, FvImage kernel, int origin_x,
                      int origin_y, FvBorder border);

    /* The sample of each window that has `rank` others below it. A window that holds NaN gives
     * any one of its samples. */
    void (*rank)(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y, int rank,
                 FvBorder border);

    /* dst has any size. With FV_FILTER_POINT on both axes it copies I32 to I32 too. */
    void (*resample)(FvStream *s, FvImage dst, FvImage src, FvSampling along_x, FvSampling along_y);

    /* dst is planar F64: FV_MOMENTS wide, with a row for each channel of src. Sums are doubles. */
    void (*moments)(FvStream *s, FvImage dst, FvImage src);

    /* The least and the greatest finite sample of one channel of under 2^32 pixels, and where each
     * first occurs in raster order. dst is planar F64. */
    void (*min_max_loc)(FvStream *s, FvImage dst, FvImage src);

    /* dst is planar F64, with a row for each channel of src: the count under `low`, the counts of
     * dst.width - 2 equal bins, and the count over `high`. A sample v falls in the bin
     * floor(((double)v - low) * (bins / (high - low))), `high` in the last, and NaN nowhere. */
    void (*histogram)(FvStream *s, FvImage dst, FvImage src, double low, double high);

    /* Numbers the connected sets of non-zero samples of one channel from 1, in the raster order
     * of their first pixels. dst is planar I32, and `count` one F64. */
    void (*label)(FvStream *s, FvImage dst, FvImage count, FvImage src, bool diagonals);

    /* Numbers the sets of equal labels that join by their sides, as `label` does; 0 is like any
     * other. One of under `least_area` pixels joins that of the pixel before its first, or in
     * column 0, above it. `labels` is planar I32 too, of under 2 billion pixels. */
    void (*enforce_connectivity)(FvStream *s, FvImage dst, FvImage count, FvImage labels,
                                 int least_area);

    /* The nearest center of each pixel's cell and the eight around it: of equals the first, and its
     * own if none is at a finite distance. Centers are numbered by rows from 1, and are those
     * pixels of a row whose channels are x, y and the features. All are planar: F32, and dst I32.
     */
    void (*slic_assign)(FvStream *s, FvImage dst, FvImage features, FvImage centers,
                        FvSlicGrid cells);

    /* dst is planar F64, with a column for each label from 0, and the first so many of the
     * FV_REGION_STATS rows. Label 0 and those without a column are left out. `labels` is one
     * channel of I32, and `values` one channel or none. Each value is cut to a multiple of `unit`,
     * a power of two, so that sums are exact in any order; they must stay under 2^63 units. */
    void (*region_stats)(FvStream *s, FvImage dst, FvImage labels, FvImage values, double unit);

    /* dst(x, y) is the sum of src(0..x, y), taken in doubles; transposed views give the sums down
     * the columns. src may be F64 too. dst is F32, I32 or F64, and may be src. I32 samples are not
     * rounded to floats, so their sums are exact. */
    void (*prefix_sum)(FvStream *s, FvImage dst, FvImage src);

    /* Lists the non-zero samples of one channel in raster order. dst is one row of F32, I32 or F64
     * with a pixel for each: x, y, and the channels there of `values`, which has the mask's size,
     * or no channels. Those past dst's width (which may be 0) are left out, and pixels to spare
     * hold -1. `count` is one F64, and counts them all. Both inputs may be F64 too. */
    void (*compact)(FvStream *s, FvImage dst, FvImage count, FvImage mask, FvImage values);

    /* At each peak of src, or the middle of a flat one, its prominence as SciPy defines it; 0
     * elsewhere. Both are one gapless row of F32. */
    void (*prominence)(FvStream *s, FvImage dst, FvImage src);

    /* dst is planar I32, with a row for each cell in raster order and a column for each of so many
     * levels from 0 to 1. A sample of the one channel counts for the nearest, and NaN for none. */
    void (*clahe_histograms)(FvStream *s, FvImage dst, FvImage src, FvClaheGrid cells);

    /* Looks one channel up in planar F32 tables of that shape, along straight lines between their
     * entries and between the middles of the cells. NaN stays. */
    void (*clahe_lookup)(FvStream *s, FvImage dst, FvImage src, FvImage tables, FvClaheGrid cells);

    /* Each sample's entry in `table`, a row of F32 with dst's channels. What lies beyond the domain
     * takes the nearer end, and NaN stays. I32 samples are not rounded to floats. */
    void (*lookup)(FvStream *s, FvImage dst, FvImage src, FvImage table, FvDomain domain);

    /* Interpolates src, without antialiasing, for a dst of any size. With FV_FILTER_POINT it copies
     * I32 to I32 too, with a fill of 0. */
    void (*warp)(FvStream *s, FvImage dst, FvImage src, const FvWarp *warp);

    /* The weighted mean of each window. One that holds a sample that is not finite gives NaN, at
     * least in that channel. */
    void (*bilateral)(FvStream *s, FvImage dst, FvImage src, FvBilateral window);

    /* The weighted mean of each window. It may be NaN as far as a sample that is not finite lies in
     * any of its patches. */
    void (*nlmeans)(FvStream *s, FvImage dst, FvImage src, FvNlmeans window);

    /* The exact Euclidean distance to the nearest zero of one channel; infinite if it has none. */
    void (*distance)(FvStream *s, FvImage dst, FvImage src);

    /* The least or the greatest sample at the offsets with x^2 + y^2 <= radius^2. A disk that holds
     * NaN gives any one of its samples. */
    void (*disk_morphology)(FvStream *s, FvImage dst, FvImage src, int radius, bool greatest,
                            FvBorder border);

    /* The next four take one channel, and may wait for the stream. */

    /* Dilates `seed` under `bound`, or erodes it over it, until nothing changes. NaN in the seed
     * spreads nothing; in the bound it stays, and nothing passes it. */
    void (*reconstruct)(FvStream *s, FvImage dst, FvImage seed, FvImage bound, bool dilates,
                        bool diagonals);

    /* Water rises from the non-zero markers, and a pixel takes the label of the neighbor that it
     * reaches first: at the lowest level, then in the fewest steps at that level. What is NaN, or
     * walled in by it, gets 0. `markers` is I32, and dst planar I32. */
    void (*watershed)(FvStream *s, FvImage dst, FvImage ground, FvImage markers, bool diagonals);

    /* 1 where at most so many rounds of Guo and Hall's thinning leave a non-zero sample, or 0. */
    void (*thin)(FvStream *s, FvImage dst, FvImage src, int rounds);

    /* Marching squares: a loop has a point between each pixel of its region and each neighbor
     * outside, but without values none in line with the two beside it. Loops come in the raster
     * order of their first pixels, and keep the region on the right. `polygons` and `points` (x, y)
     * are interleaved rows of F64, with a polygon for every four points; `counts` is planar F64.
     * With more cracks than there is room for points, only those are counted. */
    void (*trace_contours)(FvStream *s, FvImage polygons, FvImage points, FvImage counts,
                           const FvContours *job);

    /* The next two take `places` as `compact` writes them into planar I32, with none to spare. */

    /* Counts the places in each bin of each angle. dst is one channel of planar I32. */
    void (*hough)(FvStream *s, FvImage dst, FvImage places, FvHoughAngles fan);

    /* One step toward a thin plate, at the places only: dst += weight * (src - rate * L(L(src)) -
     * dst), where L is the Laplacian with reflected borders. Both are planar F32. */
    void (*biharmonic_step)(FvStream *s, FvImage dst, FvImage src, FvImage places,
                            FvBiharmonicStep step);

    /* The unscaled real transform and its inverse, for solvers. Both sides of the real image are
     * lengths from fv_fft_length. It is planar F32, and its spectrum planar C64, width / 2 + 1
     * wide; each is a whole allocation, or channels of one. The inverse destroys its input. */
    void (*rfft)(FvStream *s, FvImage spectrum, FvImage src);
    void (*irfft)(FvStream *s, FvImage dst, FvImage spectrum);

    /* dst = src * filter * scale, with the filter's conjugate if asked. All are planar, and dst
     * may be src. The filter is C64 or F32, with one channel for all or one for each. */
    void (*filter_spectrum)(FvStream *s, FvImage dst, FvImage src, FvImage filter, bool conjugate,
                            float scale);

    /* rfft, filter_spectrum and irfft as one, with `spectrum` as their workspace. dst may be src.
     * NULL where a back end gains nothing by joining them. */
    void (*fourier_filter)(FvStream *s, FvImage dst, FvImage src, FvImage spectrum, FvImage filter,
                           bool conjugate, float scale);

    /* The complex transform of any size, times `scale`. src may be C64 too. dst is planar C64. */
    void (*dft)(FvStream *s, FvImage dst, FvImage src, bool inverse, float scale);

    /* The same of each real row on its own, forward and unscaled. */
    void (*dft_rows)(FvStream *s, FvImage dst, FvImage src);
} FvPrimitives;

/* Any thread may call what takes a device. What takes a stream only queues work, in order, and is
 * for the one thread that holds that stream. */
struct FvBackend {
    uint32_t abi; /* FV_BACKEND_ABI */
    const char *name;
    bool uses_host_memory;  /* then alloc, free, upload, download and the host_ pair are NULL */
    double work_per_second; /* multiply-adds of one processor, roughly; paces the checkpoints */

    /* Returns a back end's own struct that begins with FvDevice, with its `backend` set. */
    FvDevice *(*open)(const FvDeviceOptions *options, FvError *error);
    void (*close)(FvDevice *device);
    void (*describe)(FvDevice *device, FvDeviceInfo *info);
    /* Does one piece of what first uses would otherwise wait for. False when none is left. */
    bool (*warm_up)(FvDevice *device);

    /* Host memory that the device copies fast. Slow to get, so core/pool.h hands it out. */
    void *(*host_alloc)(FvDevice *device, size_t size);
    void (*host_free)(FvDevice *device, void *memory);

    /* Likewise a struct that begins with FvStream. An urgent stream's work overtakes others'. */
    FvStream *(*stream_open)(FvDevice *device, bool urgent, FvError *error);
    void (*stream_close)(FvStream *s);
    void *(*alloc)(FvStream *s, size_t size);
    void (*free)(FvStream *s, void *memory);
    /* Host memory from the pool must stay until `wait`; any other is done with on return. */
    void (*upload)(FvStream *s, void *dst, const void *host, size_t size);
    void (*download)(FvStream *s, void *host, const void *src, size_t size);

    /* A back end that works within each call leaves the next four NULL. */
    void (*wait)(FvStream *s); /* for all queued work, also after a failure */
    void (*pace)(FvStream *s); /* waits for what was queued before the previous call of it */
    void (*mark)(FvStream *s, int slot); /* notes the time at which the work gets here */
    double (*seconds_between)(FvStream *s, int first_slot, int last_slot); /* after `wait` */

    FvPrimitives run;
    const struct FvPngStages *png; /* see backend/codec/png_stages.h; NULL leaves PNG to the host */
    const struct FvJpegStages *jpeg;   /* likewise: backend/codec/jpeg_stages.h */
    const struct FvGraphStages *graph; /* see graph/stages.h */
};

/* A module and the daemon come from one build; this catches a stale one. */
#define FV_BACKEND_ABI ((uint32_t)(1u << 24 | sizeof(FvBackend) << 12 | sizeof(FvMap) % 4096))

/* What a loadable back end exports, under this name. */
typedef const FvBackend *FvBackendEntry(void);
#define FV_BACKEND_ENTRY "fv_backend_entry"

FV_END_C
