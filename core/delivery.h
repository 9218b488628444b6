/* The form in which an encoder wants a job's result. codec/ chooses it, and ops/ produces it. */
#pragma once

#include "core/image.h"

typedef enum {
    FV_DELIVER_NOTHING, /* findings only; a signal's values are delivered as numbers all the same */
    FV_DELIVER_NUMBERS, /* labels stay I32 and spectra C64; the rest takes `type` */
    FV_DELIVER_IMAGE,   /* labels are colored, and spectra and kernels drawn; 1 to 4 channels */
    FV_DELIVER_SOUND,   /* a signal in time, as floats; the rest is refused */
} FvDeliveryForm;

/* Of an output's samples on all pages, which share one scale. */
typedef struct {
    double low, high; /* NaN at first */
    bool has_quantity;
    bool is_final; /* all pages have been measured */
} FvSharedRange;

static inline bool fv_is_sound(FvImage image, const FvDescription *description)
{
    return image.kind == FV_SIGNAL && !description->bins.length && description->rate >= 1 &&
           description->rate <= INT32_MAX;
}

/* The ways in which a file can state its color space. */
enum {
    FV_TAG_GRAY_PROFILE = 1,
    FV_TAG_RGB_PROFILE = 2,
    FV_TAG_PROFILES = FV_TAG_GRAY_PROFILE | FV_TAG_RGB_PROFILE,
    FV_TAG_CODE_POINTS = 4,
};
typedef unsigned FvColorTags;

static inline FvColorTags fv_profile_tag(int colors)
{
    return colors == 1 ? FV_TAG_GRAY_PROFILE : FV_TAG_RGB_PROFILE;
}

/* How a format holds a value that has axes. */
typedef enum {
    FV_HOLDS_ONE_PLANE, /* so it refuses a volume */
    FV_HOLDS_PAGES,     /* zcyx, or zyxc where the channels are colors */
    FV_HOLDS_ANY_ORDER, /* that of the value's axes */
} FvStacking;

/* What is delivered is gapless, with straight alpha or none. It is interleaved, unless the
 * description has axes; those then give its layout. */
typedef struct {
    FvDeliveryForm form;
    FvType type;        /* U8, U16 or F32 */
    FvType kernel_type; /* for a kernel that is drawn: U16, unless the format or user says not */
    bool keeps_alpha;   /* else it is flattened on white */
    FvColorTags color_tags; /* none for an array, which keeps the stored values */
    bool to_srgb;           /* colors are converted, and no profile is written */
    bool is_lossy;
    bool charts; /* an image of a signal or a spectrogram is a chart, not its samples */
    FvStacking stacking;
    bool is_planar;              /* layout=chw */
    bool is_half;                /* F32 comes as the bits of float16, in U16 */
    FvSharedRange *shared_range; /* NULL for a single page */
} FvDelivery;
