/* Text as a mask. Pango sets it, in the helper that draws SVG, since that one has the fonts. */
#pragma once

#include "codec/buffer.h"
#include "core/typeset.h"

struct FvSandbox;

/* Gives the mask, whose pixels lie in `room` if they are needed. `sandbox` may be NULL. */
FvImage fv_typeset(const struct FvSandbox *sandbox, const FvTextSpec *spec, bool needs_pixels,
                   FvBuffer *room, FvError *error);
/* The most memory that this takes, given the mask's shape. */
size_t fv_typeset_bytes(FvImage mask);

/* ---- For codec/ ---- */

/* What begins `room`. */
typedef struct {
    int width, height;
} FvMaskSize;

/* Fills the empty `room` in this process. Only a build with librsvg has the second. */
bool fv_typeset_here(const FvTextSpec *spec, bool needs_pixels, FvBuffer *room, FvError *error);
bool fv_pango_typeset(const FvTextSpec *spec, bool needs_pixels, FvBuffer *room, FvError *error);
