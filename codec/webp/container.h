/* Writes WebP's RIFF container. */
#pragma once

#include "codec/buffer.h"
#include "codec/metadata/metadata.h"

/* Each returns the end of what it has put. The first puts a chunk's type and size. */
uint8_t *fv_riff_put_head(uint8_t *at, const char *type, size_t size);
uint8_t *fv_webp_put_vp8x(uint8_t *at, int flags, FvImage shape);
bool fv_riff_append_padded(FvBuffer *file, FvBytes bytes, FvError *error);

/* Fills an empty file. `alpha` is the ALPH chunk's data, or empty. */
bool fv_webp_write_lossy(FvBuffer *file, FvImage shape, FvBytes alpha, FvBytes frame,
                         FvError *error);
bool fv_webp_add_metadata(FvBuffer *file, const FvMetadata *metadata, FvError *error);

/* For a frame that has outgrown a partition. Returns false. */
bool fv_webp_refuse_detail(FvError *error);
