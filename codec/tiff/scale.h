/* The size of a TIFF's pixels: from its resolution tags, and from the description in which ImageJ
 * and OME give a subject's scale. */
#pragma once

#include "codec/metadata/metadata.h"
#include "codec/page_cursor.h"
#include "codec/tiff/ifd.h"

/* `page` is the one that the index is at. The index's memo keeps what the description says, which
 * may be megabytes of XML, for the pages after it. */
void fv_tiff_read_scale(FvIfd page, FvPageIndex *index, FvMetadata *metadata);
