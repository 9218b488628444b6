/* A GPU's video engines, which decode VP8 key frames, the pixels of lossy WebP, and HEVC's intra
 * frames, those of HEIC. They work beside the lanes, so any thread may call these, and waits for
 * the result. */
#pragma once

#include "core/image.h"
#include "core/stream.h"

FV_BEGIN_C

typedef enum { FV_VP8, FV_HEVC_8, FV_HEVC_10, FV_VIDEO_CODEC_COUNT } FvVideoCodec;

typedef struct {
    FvVideoCodec codec;
    int width, height;
} FvVideoFormat;

/* The part of a GPU's budget that is left out of its pool, since the driver allocates decoders. */
static inline size_t fv_video_memory(size_t budget)
{
    const size_t grain = 32 * FV_MIB; /* the pool's, and about the smallest decoder */
    return FV_MIN(budget / 16 / grain * grain, 2 * FV_GIB);
}

/* ---- VP8 ---- */

enum { FV_VP8_MIN_SIDE = 64, FV_VP8_MAX_SIDE = 4096 };

/* An engine is made for video, and reports no damage in VP8. It reads on past the end of the data,
 * so a frame is decoded twice, with other bytes after its ends. It keeps the values that a header
 * leaves out, where libwebp has defaults, and if it gives up, an earlier frame's pixels stay. So
 * each twin goes over a blank frame of another gray. Twins that agree owe nothing to any of that.
 */
typedef struct {
    FvBytes blanks[2], twins[2];
} FvVp8Frames;

/* ---- HEVC ---- */

enum { FV_HEVC_MIN_SIDE = 144, FV_HEVC_MAX_SIDE = 8192, FV_HEVC_MAX_SLICES = 256 };

/* What an IDR frame in 4:2:0 needs of its SPS and PPS, much as H.265 names it. The layout is
 * NVDEC's, and the gaps stay zero. */
typedef struct {
    int width, height;
    uint8_t log2_min_cb_size_minus3, log2_diff_max_min_cb_size;
    uint8_t log2_min_tb_size_minus2, log2_diff_max_min_tb_size, gap1[6];
    uint8_t strong_intra_smoothing, max_transform_hierarchy_depth, gap2[8];
    uint8_t sample_adaptive_offset, default_scaling_lists, is_irap, is_idr;
    uint8_t luma_bits_minus8, chroma_bits_minus8, gap3[14];

    uint8_t dependent_slice_segments, slice_header_extension, sign_data_hiding;
    uint8_t cu_qp_delta, diff_cu_qp_delta_depth;
    int8_t init_qp_minus26, cb_qp_offset, cr_qp_offset;
    uint8_t constrained_intra_pred, gap4[2], transform_skip, transquant_bypass;
    uint8_t entropy_coding_sync, gap5, extra_slice_header_bits, gap6;
    uint8_t loop_filter_across_slices, output_flag_present, gap7[4], slice_chroma_qp_offsets;
    uint8_t deblocking_override, deblocking_disabled;
    int8_t beta_offset_div2, tc_offset_div2;
} FvHevcParameters;

static inline int fv_hevc_log2_ctb_size(const FvHevcParameters *parameters)
{
    return parameters->log2_min_cb_size_minus3 + 3 + parameters->log2_diff_max_min_cb_size;
}

typedef struct {
    FvHevcParameters parameters;
    FvBytes slices; /* each after a start code */
    uint32_t slice_count, slice_offsets[FV_HEVC_MAX_SLICES];
    int left, top; /* where it goes in the image. It may stick out on any side */
} FvHevcFrame;

static inline FvVideoFormat fv_hevc_format(const FvHevcParameters *parameters)
{
    FvVideoFormat format = {parameters->luma_bits_minus8 ? FV_HEVC_10 : FV_HEVC_8,
                            parameters->width, parameters->height};
    return format;
}

/* From Y, Cb and Cr, each less its zero and times its gain, to R, G and B. */
typedef struct {
    float black, luma_gain, chroma_gain;
    float red_cr, green_cb, green_cr, blue_cb;
} FvYccMatrix;

/* Where an engine gives up, earlier frames' pixels stay. It does report that, but no client's image
 * should depend on it: `blank`, which is at least as large as a tile, first wipes the decoder. */
typedef struct {
    const FvHevcFrame *blank, *frames;
    int count;
    int width, height; /* of what counts of each frame */
    FvYccMatrix matrix;
} FvHevcTiles;

/* `rgb` is gapless, in host memory from the device's pool. A decode is false with no error if it
 * doubts the frames, or an engine fails. */
typedef struct FvVideoEngines {
    /* Of those that could decode such frames at once; 0 without the driver's library. */
    int (*count)(FvDevice *device, FvVideoFormat format);

    /* Gives libwebp's very samples. */
    bool (*decode_vp8)(FvDevice *device, FvImage rgb, const FvVp8Frames *frames,
                       const FvCancelToken *cancel, FvError *error);

    /* On one engine. Chroma is repeated, and 10 bits are widened to 16. */
    bool (*decode_hevc)(FvDevice *device, FvImage rgb, const FvHevcTiles *tiles,
                        const FvCancelToken *cancel, FvError *error);
} FvVideoEngines;

FV_END_C
