/* TIFF's image file directories (IFDs) as they lie in a file or an EXIF block, without libtiff.
 * Nothing here reads outside the bytes. */
#pragma once

#include "core/base.h"

typedef struct {
    FvBytes file;
    bool big_endian;
    size_t offset_bytes; /* 4, or 8 in a BigTIFF */

    uint64_t at;          /* 0 for none */
    uint64_t entry_count; /* of those that lie in the file */
    uint64_t link;        /* where the offset of the next directory stands */
    bool is_whole;        /* the link lies in the file too */
} FvIfd;

typedef struct {
    int tag, type;
    uint64_t count;
    FvBytes values; /* empty where they lie outside the file */
    bool is_cut;    /* they do */
    bool big_endian;
} FvIfdEntry;

/* The header, as a directory of no entries that links to the first. */
FvIfd fv_ifd_header(FvBytes file);
/* Another directory of the same file. */
FvIfd fv_ifd_at(FvIfd any, uint64_t offset);
FvIfd fv_ifd_next(FvIfd ifd);

FvIfdEntry fv_ifd_entry(FvIfd ifd, uint64_t index);
FvIfdEntry fv_ifd_find(FvIfd ifd, int tag); /* zeroed where there is none */
/* One of an entry's unsigned integers or rationals. */
double fv_ifd_number(FvIfdEntry entry, uint64_t index, double otherwise);
