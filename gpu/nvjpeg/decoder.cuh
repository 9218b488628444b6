/* nvJPEG's state for one thread of the queue, by the hardware or by kernels. */
#pragma once

#include "gpu/nvjpeg/library.cuh"

enum { MAX_JPEG_BATCH = 32 };

struct JpegPicture {
    FvBytes file;
    FvImage pixels; /* from the device's pool; no data where decoding failed */
    FvError error;  /* none for a file that nvJPEG only refused */
};

/* Zeroed at first. It makes what it needs as it goes. */
struct JpegDecoder {
    nvjpegJpegState_t state;
    nvjpegJpegStream_t parsed;

    /* The hardware's: what the state is set up for. */
    int batch_size;
    nvjpegOutputFormat_t format;

    /* The kernels'. */
    nvjpegJpegDecoder_t kernels;
    nvjpegDecodeParams_t params;
    nvjpegBufferPinned_t pinned;
    nvjpegBufferDevice_t coefficients;
};

/* Returns when all are done. The pictures have the same number of channels, and without hardware
 * there is one. Each succeeds or fails on its own. */
void jpeg_decode(JpegDecoder *decoder, FvStream *s, JpegPicture *const *pictures, int count);

void jpeg_decoder_clear(JpegDecoder *decoder);
