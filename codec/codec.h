/* Files in and out. An input and a sink each go through phases on different threads, one at a
 * time, so that a lane does only what needs the device:
 *
 *     host pool    fv_input_open, fv_input_decode
 *     lane         fv_input_load ... the steps ... fv_sink_store
 *     host pool    fv_sink_encode
 *
 * The two lane phases also work in a dry run, before the decode, and count their memory there. */
#pragma once

#include "codec/buffer.h"
#include "codec/page_cursor.h"
#include "core/delivery.h"
#include "core/exec.h"

typedef enum {
    FV_FORMAT_DEFAULT, /* for output: PNG, or a float input's own format */
    FV_FORMAT_PNG,
    FV_FORMAT_JPEG,
    FV_FORMAT_WEBP,
    FV_FORMAT_TIFF,
    FV_FORMAT_NPY,
    FV_FORMAT_GIF,
    FV_FORMAT_BMP,
    FV_FORMAT_PNM,
    FV_FORMAT_CSV,
    FV_FORMAT_JSON, /* a bare array */
    FV_FORMAT_AVIF,
    FV_FORMAT_HEIC,
    FV_FORMAT_SVG,
    FV_FORMAT_WAV,
    FV_FORMAT_FLAC,
    FV_FORMAT_COUNT,
} FvFormat;

const char *fv_format_name(FvFormat format);       /* "png" */
const char *fv_format_media_type(FvFormat format); /* "image/png" */
FvFormat fv_format_named(const char *name);        /* also "JPG" or "tif"; else FV_FORMAT_DEFAULT */
bool fv_format_is_writable(FvFormat format);
bool fv_format_is_reply(FvFormat format); /* also where this build lacks its library */
bool fv_format_animates(FvFormat format); /* as a reply */

static inline bool fv_format_holds_arrays(FvFormat format)
{
    return format == FV_FORMAT_NPY || format == FV_FORMAT_CSV || format == FV_FORMAT_JSON;
}

static inline bool fv_format_holds_sound(FvFormat format)
{
    return format == FV_FORMAT_WAV || format == FV_FORMAT_FLAC;
}

enum { FV_MAX_TIME_POINTS = 10000 };
enum { FV_ONLY_PAGE = -1 }; /* a file of several is refused, so that nothing is cut silently */

/* What a table of several columns is taken for, where none is named. */
typedef enum {
    FV_TABLE_REFUSED,
    FV_TABLE_AS_KERNEL, /* an image, unless it has a header; then `column` applies after all */
    FV_TABLE_ANY_COLUMN,
} FvTableUse;

typedef enum { FV_UNSPECIFIED, FV_NO, FV_YES } FvYesNo;

typedef struct {
    size_t max_pixels;
    int page;             /* from 0, or FV_ONLY_PAGE */
    bool all_pages;       /* each is read in turn, so a file must be whole, and list them all */
    FvPageCursor *cursor; /* with `all_pages`, or NULL; it outlives the input */
    bool may_animate; /* with FV_ONLY_PAGE, an animation gives its first page, and is not refused */
    bool in_counts;   /* samples=raw */
    FvYesNo has_alpha; /* overrules the file */
    double rate;       /* likewise, or 0. With it, the columns of a narrow array are channels */

    FvAxes axes;                   /* of a stack; they overrule the file's */
    double voxel[FV_SPATIAL_AXES]; /* likewise, in micrometers; or zeros */
    int series;                    /* which image of an OME file, from 1; or 0 */
    bool pages_are_times;          /* `page` and `all_pages` are of a stack's time points */
    bool guesses_axes;             /* an array that is no image is taken for a stack */
    bool is_plane;                 /* of a stack: it is decoded on the host, and has no palette */
    bool is_channel;               /* and is one of several there */
    FvAxes image_axes;             /* for a part: those that the main image has */

    bool takes_first_page;    /* where FV_ONLY_PAGE would refuse the file */
    bool ignores_orientation; /* of the main image's EXIF */

    bool is_part; /* not the main image: `has_alpha` applies only if it is such an array */

    /* For CSV and JSON. */
    FvYesNo has_header;
    char column[96]; /* a name, a number from 0, "all", or empty */
    char decimal;    /* '.', ',', or 0 to tell from the file */
    FvTableUse table;

    /* Where other libraries read this file and write its results; NULL for in this process. */
    const struct FvSandbox *sandbox;
} FvReadOptions;

typedef struct {
    bool is_timed;    /* the pages are an animation's frames */
    int plays;        /* how often all are shown; 0 is forever */
    int milliseconds; /* of this page. These two are known after the decode */
    bool is_hidden;   /* it is an APNG's still image, and none of the frames */
} FvTiming;

typedef struct {
    FvFormat format;
    FvImage shape; /* upright, as fv_input_load gives it */
    FvDescription description;
    const char *warning; /* static: how the file is irregular; final after the load */
    int page_count;
    FvTiming timing;
    size_t host_bytes; /* the most that decoding holds at once, beside the file */
} FvHeader;

typedef struct FvInput FvInput;

/* Reads the header only; the bytes decide the format. `file` must outlive the input. */
FvInput *fv_input_open(FvDevice *device, FvBytes file, const FvReadOptions *options,
                       FvError *error);
const FvHeader *fv_input_header(const FvInput *input);
/* Before any other phase: lets the decoder do some of a resize where that saves time, or all of it
 * for a drawing. The header's shape follows, and the resolution stays the file's. */
FvReduction fv_input_fit(FvInput *input, FvResampling resampling);
/* Says that a file of several pages needs `page`. Returns false. */
bool fv_input_refuse_pages(const FvInput *input, FvError *error);
bool fv_input_decode(FvInput *input, const FvCancelToken *cancel, FvError *error);
FvImage fv_input_load(FvInput *input, FvExec *x);
/* The same, but it does not wait to hear whether the device has decoded the file. If by the end of
 * the run that has refused it, the pixels were wrong, and a new run must use fv_input_load. */
FvImage fv_input_load_unchecked(FvInput *input, FvExec *x);
bool fv_input_was_refused(const FvInput *input);
/* Not before fv_exec_end of the run that loaded it. Takes NULL. */
void fv_input_close(FvInput *input);
/* After the last input that used it. */
void fv_page_cursor_close(FvPageCursor *cursor, FvDevice *device);

typedef enum { FV_COMPRESS_FAST, FV_COMPRESS_SMALL } FvCompression;
/* For NPY. A layout that is asked for has an axis of channels even where there is only one. */
typedef enum { FV_USUAL_LAYOUT, FV_LAYOUT_HWC, FV_LAYOUT_CHW } FvLayout;
typedef enum { FV_USUAL_DTYPE, FV_DTYPE_FLOAT32, FV_DTYPE_FLOAT16 } FvDtype;

typedef struct {
    FvFormat format;
    int depth;   /* 1, 8, 16 or 32; 0 leaves it to the input and the format */
    int quality; /* 1 to 100; 0 leaves it to the format */
    FvCompression compression;
    bool to_srgb;       /* icc=srgb */
    bool has_peaks;     /* the result may pass the range of its input, as after deconvolve */
    bool keeps_credits; /* metadata=copyright */
    int max_bytes;      /* or 0. A lossy format lowers its quality, to 1 if it must, to fit */
    FvLayout layout;
    FvDtype dtype;
} FvWriteOptions;

typedef struct FvSink FvSink;

/* `input` gives the defaults and the metadata, and must stay open until fv_sink_encode is done. */
FvSink *fv_sink_open(FvDevice *device, const FvWriteOptions *options, const FvInput *input,
                     FvError *error);
FvFormat fv_sink_format(const FvSink *sink);
int fv_sink_quality(const FvSink *sink);    /* after encoding, the one that max_bytes left */
size_t fv_sink_clipped(const FvSink *sink); /* likewise, samples of sound that did not fit */
FvDelivery fv_sink_delivery(const FvSink *sink);
/* Takes an image in that delivery's form, and refuses one that the format cannot hold. */
void fv_sink_store(FvSink *sink, FvExec *x, FvImage image);
/* After a dry store: its own format, unless that was the default and this result has another. The
 * sink must then be opened anew. */
FvFormat fv_sink_due_format(const FvSink *sink);
/* After a dry store: the most host memory that the sink will hold at once. */
size_t fv_sink_host_bytes(const FvSink *sink);
/* After fv_exec_end. Then the sink holds only the file, until it is closed. */
bool fv_sink_encode(FvSink *sink, const FvCancelToken *cancel, FvError *error);
/* After a store: the axes that its file has, if it is a stack. */
FvAxes fv_sink_axes(const FvSink *sink);

/* A file of several pages as it grows: a TIFF's, an animation's frames or a stack's time points.
 * With only the pool of `file` set, it is empty. */
typedef struct {
    FvBuffer file;        /* the room that it has at first decides whether a TIFF is a BigTIFF */
    FvImage last_page;    /* with data only in an animation */
    int64_t milliseconds; /* so far */
    size_t last_offset;   /* these two are the writer's own */
    int last_ticks;
} FvPages;

/* Whether the sink takes one time point of several, and its format holds them all. */
bool fv_sink_is_time_lapse(const FvSink *sink);
/* In place of fv_sink_encode. An animation shows a page without a time for a tenth of a second, and
 * takes two copies of its pixels meanwhile. */
bool fv_sink_add_page(FvSink *sink, FvPages *pages, FvTiming timing, bool is_last,
                      const FvCancelToken *cancel, FvError *error);
/* After a dry store: the most that its page takes in the file. */
size_t fv_sink_page_bytes(const FvSink *sink);
void fv_pages_free(FvPages *pages); /* leaves it empty */

FvBytes fv_sink_file(const FvSink *sink);
void fv_sink_close(FvSink *sink); /* takes NULL */
