/* The boxes of a HEIF container. Whatever lies past the end of one reads as zero or as nothing. */
#pragma once

#include "codec/bytes.h"

enum { FV_FULL_BOX = 4 }; /* its version and flags */

typedef struct {
    const uint8_t *type;
    FvBytes data;
    bool is_cut;
} FvBox;

static inline uint32_t fv_box_number(FvBytes bytes, size_t offset, size_t size)
{
    return (uint32_t)fv_number_at(bytes, offset, size, true);
}

static inline bool fv_box_is(FvBox box, const char *type)
{
    return memcmp(box.type, type, 4) == 0;
}

bool fv_box_next(FvBytes *rest, FvBox *box);
FvBytes fv_box_find(FvBytes boxes, const char *type);

/* The boxes that describe a file's items. */
FvBytes fv_heif_meta(FvBytes file);
uint32_t fv_heif_primary_item(FvBytes meta);

/* The `ipma` boxes list, for each item, its properties by their place in `ipco`, from 1. */
typedef struct {
    FvBytes boxes, ipco, ipma;
    size_t at, index_size; /* of the present association in `ipma` */
    uint32_t item, index, left, given;
} FvAssociations;

FvAssociations fv_associations(FvBytes meta);
bool fv_associations_next(FvAssociations *list);

/* Goes on to this item's next property. A list gives no more than one `ipma` box could hold. */
bool fv_associations_next_of(FvAssociations *list, uint32_t item, FvBox *property);
