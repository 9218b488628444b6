/* For metadata=copyright. It is read apart from the decoders, so that no other request pays. */
#pragma once

#include "codec/codec.h"
#include "codec/metadata/metadata.h"

/* Takes each text from the first of XMP, PNG's text chunks and EXIF that has it. What is damaged is
 * ignored, and what is too long is cut. */
void fv_credits_read(FvBytes file, FvFormat format, FvCredits *credits);
