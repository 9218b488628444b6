/* The color space that a file declares, and how another file is to declare it. */
#pragma once

#include "codec/buffer.h"
#include "codec/metadata/metadata.h"
#include "core/color_space.h"

/* An input's, zeroed at first. It belongs to one thread at a time. */
typedef struct {
    FvColorSpace space;
    FvBytes profile; /* the file's own, if it can describe the image */
    FvColorCodes codes;
    const struct FvSandbox *sandbox; /* where the profile is read, or NULL; the input sets it */

    /* Made when they are first needed. */
    FvColorModel *model;
    FvBuffer gray_profile, rgb_profile;
} FvFileColor;

/* 1 or 3 for a gray or an RGB profile, by its header; else 0. */
int fv_profile_colors(FvBytes profile);

/* The space of an image with this metadata, which must outlive it; NULL if it declares none. */
const FvColorSpace *fv_file_color_open(FvFileColor *color, const FvMetadata *metadata,
                                       FvImage image, FvPool *pool);
void fv_file_color_close(FvFileColor *color);

/* Sets the profile and the codes for a file of so many colors. They last as long as the space. */
void fv_tag_colors(FvMetadata *metadata, const FvColorSpace *space, int colors, FvError *error);
