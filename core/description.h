/* What a value's samples mean, beyond their layout. A reader fills it in from the file, each step's
 * row says what becomes of it, and writers and steps with two inputs act on it. Nothing else
 * guesses. What changes from one view of the samples to another, the kind and the alpha, is in the
 * FvImage. */
#pragma once

#include "core/base.h"

#include <string.h>

typedef struct FvColorSpace FvColorSpace;

typedef enum {
    FV_INTENSITY,    /* from black to white; an integer file clamps it */
    FV_QUANTITY,     /* such as a distance or a derivative; an integer file is scaled to hold it */
    FV_UNDETERMINED, /* a float file, or an image combined with a quantity: its range will tell */
} FvMeaning;

/* What has become of a file's integers of over 16 bits. Floats hold them up to 2^24. */
typedef enum {
    FV_DIGITS_KEPT,
    FV_DIGITS_UNMEASURED,
    FV_DIGITS_LONG,    /* some are past that, and are int32 that steps have only moved */
    FV_DIGITS_ROUNDED, /* they have become floats */
    FV_DIGITS_CHANGED, /* and are labels, by their runs, that steps have only moved */
} FvDigits;

#define FV_ROUNDED_WARNING "Numbers past 16777216 were rounded to float32's seven digits."

enum { FV_ALONG_X, FV_ALONG_Y, FV_ALONG_Z, FV_SPATIAL_AXES };

/* A stack's axes in its file's order, as letters from t, z, c, y and x. Empty for a plain image. */
typedef struct {
    char letters[6];
} FvAxes;

/* How a spectrogram was cut from its signal. */
typedef struct {
    int length, hop;
} FvFrames;

/* The frequencies of a signal whose samples are bins of a Fourier transform. */
typedef struct {
    int length;       /* of that transform, or 0 where the samples are in time */
    int first, count; /* the bins that are left. A signal of another length has lost track */
    bool is_one_sided;
} FvBins;

/* In cycles a sample. As in NumPy, the negative frequencies follow the positive ones. */
static inline double fv_bin_frequency(FvBins bins, double position)
{
    double bin = bins.first + position;
    return (bins.is_one_sided || 2 * bin < bins.length ? bin : bin - bins.length) / bins.length;
}

/* Zero-initialized, it describes an sRGB image of no known size. */
typedef struct {
    const FvColorSpace *color; /* NULL for sRGB; it lasts as long as the input */
    /* The space that the step which undoes an earlier one is to give back, or NULL. */
    const FvColorSpace *split_from;      /* by channel, or into HSV or YCbCr */
    const FvColorSpace *linearized_from; /* into linear sRGB, XYZ or Lab */
    FvMeaning meaning;
    bool has_spares; /* of more than three colors, the first are RGB and the rest are not shown */

    /* Of an unsigned integer file. */
    int full_scale;    /* its largest count, or 0 */
    bool is_bounded;   /* no step has scaled the samples, so they are not far above white */
    bool wants_counts; /* samples=raw: the user's numbers are counts */
    bool holds_counts; /* so are the colors just now: white is `full_scale`, not 1 */
    bool is_integer;   /* and they are still the file's whole numbers */

    FvDigits digits;

    bool is_array;    /* from NPY, CSV or JSON, whose columns may be signals */
    bool has_columns; /* a step has taken them so */

    FvAxes axes; /* a value holds one time point, and has any channels even where c is absent */

    double spacing[FV_SPATIAL_AXES]; /* micrometers from one sample to the next, or 0 */
    bool is_calibrated;              /* that is the subject's scale, not a print's resolution */
    bool has_voxel;                  /* and the request gave it */
    double rate;                     /* a signal's samples a second, or 0 */
    FvFrames frames;
    FvBins bins;
} FvDescription;

static inline double fv_white(const FvDescription *description)
{
    return description->holds_counts ? description->full_scale : 1;
}

/* For a step whose result runs from 0 to 1, whatever its input was. */
static inline void fv_describe_image(FvDescription *description)
{
    description->meaning = FV_INTENSITY;
    description->full_scale = 0;
    description->is_bounded = description->wants_counts = description->holds_counts = false;
}

/* For a step whose result is no intensity. It comes before fv_result. */
static inline void fv_describe_quantity(FvDescription *description)
{
    description->meaning = FV_QUANTITY;
    description->color = NULL;
    description->is_bounded = false;
}

/* For a step that makes RGB of what another has split. */
static inline void fv_describe_joining(FvDescription *description)
{
    if (description->split_from)
        description->color = description->split_from;
    description->split_from = NULL;
}

/* For a step that makes this many samples of each one along an axis. */
static inline void fv_describe_resampling(FvDescription *description, double along_x,
                                          double along_y)
{
    description->spacing[FV_ALONG_X] /= along_x;
    description->spacing[FV_ALONG_Y] /= along_y;
    if (!description->bins.length)
        description->rate *= along_x;
}

/* For a step whose samples no longer lie at even distances in the subject. */
static inline void fv_describe_no_scale(FvDescription *description)
{
    if (description->is_calibrated)
        memset(description->spacing, 0, sizeof description->spacing);
    description->is_calibrated = description->has_voxel = false;
}

/* For a step that keeps `count` of `width` samples along x, from `first` on. */
static inline void fv_describe_cropping(FvDescription *description, int width, int first, int count)
{
    FvBins *bins = &description->bins;
    bins->first += first;
    bins->count = bins->count == width ? count : 0;
}

static inline void fv_describe_transposition(FvDescription *description)
{
    double along_x = description->spacing[FV_ALONG_X];
    description->spacing[FV_ALONG_X] = description->spacing[FV_ALONG_Y];
    description->spacing[FV_ALONG_Y] = along_x;
    description->has_columns = false;
}

/* How an integer file holds a quantity: value = the stored integer * scale + offset. */
typedef struct {
    double scale, offset; /* a scale of 0 where it holds none */
} FvScaling;
