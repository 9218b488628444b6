/* How a format is written: a table of its limits and functions, which sink.c calls in the phases of
 * codec.h. Only codec/ includes this. */
#pragma once

#include "codec/buffer.h"
#include "codec/codec.h"
#include "codec/metadata/metadata.h"

/* The next frame of an animation. */
typedef struct {
    FvImage image;       /* a copy of the sink's pixels */
    FvRectangle changed; /* since the frame before. It is never empty, and begins at even numbers */
    FvTiming timing;
    bool is_last;
} FvNewFrame;

typedef struct {
    size_t state_size;

    /* What the format holds. The sink refuses the rest before it calls a function below. */
    int max_depth;    /* 8, 16 or 32, and those of them below it */
    bool has_bilevel; /* depth=1, for which `pixels` are U8: see codec/bilevel.h */
    int max_side;
    bool keeps_alpha;
    FvColorTags color_tags;
    FvStacking stacking;

    /* Optional, for a writer that begins on the device. `image` is interleaved and gapless, and
     * gone after the run, so this queues a download into memory from the device's pool. In a dry
     * run (x->stream is NULL) it asks for the same device memory and takes none from the pool. It
     * can fall back on fv_sink_download. */
    void (*store)(FvSink *sink, FvExec *x, FvImage image);

    /* After a store, dry or not: the most host memory that the sink will hold at once. That is the
     * file, any scratch, and the pixels where they are downloaded. */
    size_t (*host_bytes)(const FvSink *sink);

    /* Fills `file`. The sink then frees `pixels`; what the state holds should go here too. */
    bool (*encode)(FvSink *sink, const FvCancelToken *cancel, FvError *error);

    /* In place of `encode` for each page of several, a format has one of the first two, or neither.
     * They run in the daemon. */
    bool (*add_page)(FvSink *sink, FvPages *pages, const FvCancelToken *cancel, FvError *error);
    bool (*add_frame)(FvSink *sink, FvPages *pages, const FvNewFrame *frame,
                      const FvCancelToken *cancel, FvError *error);
    size_t (*page_bytes)(const FvSink *sink);

    /* Optional. Frees what the state holds, also after a failure in any phase. */
    void (*close)(FvSink *sink);
} FvWriter;

struct FvSink {
    FvDevice *device;
    FvWriteOptions options; /* with its format settled */
    const FvWriter *writer;
    bool is_one_of_pages; /* of a TIFF or an animation */
    void *state;          /* the writer's own, zeroed at first */

    /* Set before the writer's `store`. */
    FvImage pixels;      /* the result's shape; fv_sink_download gives it data */
    FvMetadata metadata; /* what the file is to carry; it has no orientation */

    FvBuffer file;

    /* The rest is sink.c's own. */
    const FvInput *input;
    FvDelivery delivery;
    size_t clipped;
    bool is_by_default;              /* its format */
    bool is_from_array, is_sound;    /* what it has stored */
    const struct FvSandbox *sandbox; /* NULL unless a helper process encodes its pixels */
    struct FvShared *shared;         /* and then where `pixels` lie */
};

extern const FvWriter fv_tiff_stack_writer, fv_png_writer, fv_jpeg_writer, fv_webp_writer,
    fv_tiff_writer, fv_npy_writer, fv_csv_writer, fv_json_writer, fv_avif_writer, fv_gif_writer,
    fv_wav_writer, fv_flac_writer;

/* How many the file is to have, and which of them the sink has. */
int fv_sink_time_points(const FvSink *sink);
int fv_sink_time(const FvSink *sink);

/* The default `store`: downloads the image into `pixels`. */
void fv_sink_download(FvSink *sink, FvExec *x, FvImage image);
