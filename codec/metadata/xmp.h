/* The XMP packet of a reply. It is always made anew, so nothing else of the input's gets in. */
#pragma once

#include "codec/metadata/metadata.h"

enum { FV_MAX_XMP = 1024 + 2 * FV_MAX_CREDIT * (sizeof "&amp;" - 1) };

/* Has dc:rights and dc:creator, and for a quantity fovea:scale and fovea:offset. It lies in `room`,
 * and is empty where there is none of that. */
FvBytes fv_xmp_write(const FvMetadata *metadata, char room[FV_MAX_XMP]);
