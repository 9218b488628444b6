/* libjpeg as the reader uses it: it reads every header, and decodes what the device does not. It
 * has the last word on whether a file is damaged. */
#pragma once

#include "codec/color/cmyk.h"
#include "codec/jpeg/mcus.h"
#include "codec/reader.h"

/* Zeroed at first, and not moved after that. */
typedef struct {
    struct jpeg_decompress_struct info;
    FvBytes scan; /* from the first scan's data to the end of the file */
    bool has_many_scans;

    /* The rest is decoder.c's own. */
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    FvInput *input;
    const FvCancelToken *cancel;
    FvError *error;
    FvBytes exif, profile_pieces[UINT8_MAX];
    int profile_piece_count;
    bool ran_out;         /* libjpeg has come to the end of the file */
    bool has_surplus;     /* of data in a single scan, which is judged at its end */
    int doubts;           /* how often other scans have had such data */
    size_t longest_doubt; /* in bytes */
    FvJpegScanRecord *scans, *latest_scan; /* none with arithmetic coding */
    int scan_number;                       /* the latest that has begun */
    FvBytes unsearched;                    /* for that scan's end */
    bool is_complete;
    FvCmyk cmyk;
} FvJpegHostDecoder;

/* Describes the input, and sets its metadata and scratch. */
bool fv_jpeg_read_header(FvJpegHostDecoder *decoder, FvInput *input, FvError *error);

/* Fills the input's pixels, reduced by its `shrink`. */
bool fv_jpeg_decode_on_host(FvJpegHostDecoder *decoder, const FvCancelToken *cancel,
                            FvError *error);

void fv_jpeg_close_decoder(FvJpegHostDecoder *decoder);
