/* A GPU's decoders, which are lent to host threads. Together they keep within fv_video_memory. */
#pragma once

#include "gpu/runtime/device.cuh"
#include "gpu/video/nvdec.cuh"

/* It has no decoder, and loads no library, before its first use. NULL without memory. */
DecoderPool *decoder_pool_create(size_t budget);
void decoder_pool_destroy(DecoderPool *pool); /* takes NULL */

int decoder_pool_engines(FvDevice *device, FvVideoFormat format);

struct Loan {
    Decoder *decoder;
    FvStream *stream; /* whose failures go to the borrower's error */
};

/* Waits for one, and sets it for this format, which must have engines. NULL if none can be made, or
 * after a failure. */
Loan *borrow_decoder(FvDevice *device, FvVideoFormat format, const FvCancelToken *cancel,
                     FvError *error);
void return_decoder(FvDevice *device, Loan *loan, bool has_failed);
