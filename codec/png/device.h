/* Reads a PNG that is not interlaced with the back end's stages, which inflate it too where they
 * can. The functions follow the phases of codec/codec.h. */
#pragma once

#include "codec/png/layout.h"

/* Zero at first. It holds memory from the device's pool until it is closed. */
typedef struct {
    FvPngImageData data; /* has pieces if the back end is to inflate */
    bool *accepted;
    uint8_t *scanlines; /* if the host has inflated */
} FvPngUpload;

bool fv_png_suits_device(const FvInput *input, const FvPngLayout *layout);
size_t fv_png_upload_bytes(const FvPngLayout *layout); /* the most that it holds on the host */

bool fv_png_upload_prepare(FvPngUpload *upload, FvInput *input, const FvPngLayout *layout,
                           const FvCancelToken *cancel, FvError *error);
FvImage fv_png_upload_load(FvPngUpload *upload, FvInput *input, const FvPngLayout *layout,
                           FvExec *x);
void fv_png_upload_close(FvPngUpload *upload, FvPool *pool);
