/* How a format is read: a table of functions, which input.c calls in the phases of codec.h. Only
 * codec/ includes this. */
#pragma once

#include "codec/buffer.h"
#include "codec/codec.h"
#include "codec/color/space.h"
#include "codec/metadata/metadata.h"
#include "codec/numbers.h"

typedef struct {
    bool on_host, on_device; /* which of `decode` and `load` are to try */
    size_t scratch_bytes;    /* that `decode` holds beside the pixels */
} FvFastPlan;

/* Fovea's own decoder for the usual files of a sandboxed format. It runs in the daemon, from the
 * input's `coded_at`, and checks all that it reads. False with no error leaves the file to the
 * next in line, which in the end is the reader's `decode`: only that calls a file damaged. */
typedef struct {
    FvFastPlan (*plan)(const FvInput *input);
    bool (*decode)(FvInput *input, const FvCancelToken *cancel, FvError *error);
    /* Fills the back end's memory as `stored` is laid out. True in a dry run. */
    bool (*load)(FvInput *input, FvExec *x, void *pixels);
} FvFastPath;

typedef struct {
    size_t state_size;

    /* Parses the header and allocates nothing large. Calls fv_input_describe, and sets what it
     * finds of the metadata. A reader of several pages calls fv_input_choose_page first,
     * and one of animations sets the header's `timing` before that. */
    bool (*open)(FvInput *input, FvError *error);

    /* Fills fv_input_pixels, or leaves in the state what `load` needs. */
    bool (*decode)(FvInput *input, const FvCancelToken *cancel, FvError *error);

    /* Optional, for a reader that finishes on the device. Returns an image in the shape of `stored`
     * and in any layout; the caller turns it upright. In a dry run nothing is decoded yet, and it
     * must ask for the same memory. It can fall back on fv_input_upload. */
    FvImage (*load)(FvInput *input, FvExec *x);

    /* Optional. Frees what the state holds, also after a failure in any phase. */
    void (*close)(FvInput *input);

    /* Optional, for a format that is not sandboxed as a whole. After `open`: whether a helper
     * process is to decode this file. */
    bool (*needs_sandbox)(const FvInput *input);

    const FvFastPath *fast_path; /* or NULL */

    bool is_vector; /* `decode` draws at whatever size `stored` has been given since `open` */
} FvReader;

typedef struct FvRemote FvRemote;

struct FvInput {
    FvDevice *device;
    FvBytes file;
    FvReadOptions options;
    const FvReader *reader;
    void *state; /* the reader's own, zeroed at first */

    /* Set by the reader's `open`. From a helper process, they come as an FvSummary. */
    FvImage stored;         /* the pixels as the file has them: interleaved, not yet upright */
    FvMetadata metadata;    /* the profile lies in the file, in the state or in `profile_copy` */
    FvNumberFormat numbers; /* of the samples, where they may be other than U8 and U16 */
    int full_scale;         /* the file's largest count, where `stored` is widened from it; or 0 */
    size_t scratch_bytes;   /* the most that decoding holds beside the pixels */
    size_t canvas_bytes;    /* of `canvas`, where an animation wants one */
    size_t samples_at; /* not 0 if `stored` lies in the file as it is; then nothing is decoded */
    size_t coded_at;   /* not 0 if the reader's fast path may find `stored` from there */
    int max_shrink;    /* a power of two, if `decode` heeds `shrink` */

    FvResampling resampling; /* as fv_input_fit was told */
    int shrink;              /* `stored` has been divided by this since `open`, and rounded up */

    FvRounding rounding; /* of the numbers that decoding has made floats of */

    /* With the first, `load` need not wait for the device's verdict, if it says where that lies. */
    bool is_unchecked;
    const bool *accepted;

    /* As the page before left them, if there is a cursor. `open` and `decode` may update them. */
    FvPageIndex index;
    void *canvas; /* set before `decode`, or NULL */

    /* The rest belongs to input.c and reader.c. */
    FvHeader header;
    FvFileColor color;
    FvFastPlan fast;
    void *pixels, *profile_copy;
    FvRemote *remote; /* NULL unless a helper process decodes it */
};

extern const FvReader fv_png_reader, fv_jpeg_reader, fv_webp_reader, fv_tiff_reader, fv_npy_reader,
    fv_gif_reader, fv_bmp_reader, fv_pnm_reader, fv_csv_reader, fv_json_reader, fv_avif_reader,
    fv_heic_reader, fv_svg_reader, fv_sound_reader;

/* Sets `stored` to an image, with straight alpha if it has 2 or 4 channels. Refuses a size that is
 * empty or past a limit, so it takes any numbers that a file may claim. */
bool fv_input_describe(FvInput *input, int64_t width, int64_t height, int64_t channels, FvType type,
                       FvError *error);

/* Notes how many pages the file has, and gives the one to read, or -1 after a refusal. */
int fv_input_choose_page(FvInput *input, int page_count, FvError *error);

/* `scratch_bytes`, and what follows from the size at which a drawing is drawn. */
size_t fv_input_scratch(const FvInput *input);

/* Copies an ICC profile that will not outlive the call into the metadata. */
void fv_input_keep_profile(FvInput *input, FvBytes profile);

/* Gives `stored` its memory, from the device's pool, until the input is closed. */
void *fv_input_pixels(FvInput *input, FvError *error);

/* Both make `stored` of what lies in the file in its order, in place where it can be. */
bool fv_input_take_samples(FvInput *input, const uint8_t *samples, FvError *error);
bool fv_input_take_numbers(FvInput *input, const uint8_t *numbers, FvNumberFormat format,
                           FvError *error);

/* From `decode`, in a reader that has found that it `needs_sandbox` after all. Only where the
 * options name one, and `max_shrink` is not set. It takes host memory of the file's size. */
bool fv_input_decode_in_helper(FvInput *input, FvError *error);

/* The default `load`: uploads those pixels. */
FvImage fv_input_upload(FvInput *input, FvExec *x);

/* Notes, in a static sentence, that the file is irregular and was read all the same. */
void fv_input_warn(FvInput *input, const char *warning);

/* Fails with "The PNG file is damaged: " and this cause, as FV_UNUSABLE. Returns false. */
bool fv_input_damaged(const FvInput *input, FvError *error, const char *format, ...) FV_PRINTF(3);
/* Likewise, for a file that ends too soon. */
bool fv_input_truncated(const FvInput *input, FvError *error);
