#include "codec/tiff/pages.h"

#include "codec/bytes.h"

#include <tiffio.h>

enum { MAX_DIRECTORIES = 1 << 20, MIN_DIRECTORY_BYTES = 18 };

typedef struct {
    FvBytes bytes;
    bool big_endian;
    size_t count_bytes, offset_bytes;
} File;

static uint64_t number_at(const File *file, uint64_t at, size_t size)
{
    return fv_number_at(file->bytes, at, size, file->big_endian);
}

/* Entries are sorted by tag, and this one has the lowest of all. */
static bool is_page(const File *file, uint64_t first_entry)
{
    if (number_at(file, first_entry, 2) != TIFFTAG_SUBFILETYPE)
        return true;
    size_t size = number_at(file, first_entry + 2, 2) == TIFF_SHORT ? 2 : 4;
    uint64_t kind = number_at(file, first_entry + 4 + file->offset_bytes, size);
    return !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

/* libtiff passes over a tag that it cannot read, and would show a page without its palette. The
 * tags of cameras and editors may point anywhere. */
static bool has_values(const File *file, uint64_t entry)
{
    uint64_t tag = number_at(file, entry, 2);
    if (tag > TIFFTAG_REFERENCEBLACKWHITE && tag != TIFFTAG_ICCPROFILE)
        return true;
    uint64_t count = FV_MIN(number_at(file, entry + 4, file->offset_bytes), file->bytes.size);
    uint64_t size = count * (uint64_t)TIFFDataWidth((TIFFDataType)number_at(file, entry + 2, 2));
    uint64_t at = number_at(file, entry + 4 + file->offset_bytes, file->offset_bytes);
    return size <= file->offset_bytes || fv_bytes_from(file->bytes, at).size >= size;
}

FvTiffPages fv_tiff_find_pages(FvBytes bytes, int wanted)
{
    bool is_big = bytes.data[2] == TIFF_VERSION_BIG || bytes.data[3] == TIFF_VERSION_BIG;
    File file = {bytes, bytes.data[0] == 'M', is_big ? 8 : 2, is_big ? 8 : 4};
    size_t entry_bytes = 4 + 2 * file.offset_bytes;
    FvTiffPages pages = {.chain = FV_CHAIN_IS_CUT};

    int most = (int)FV_MIN(bytes.size / MIN_DIRECTORY_BYTES + 1, MAX_DIRECTORIES);
    uint64_t link = file.offset_bytes;
    for (int seen = 0; fv_bytes_from(bytes, link).size >= file.offset_bytes; seen++) {
        uint64_t directory = number_at(&file, link, file.offset_bytes);
        if (directory == 0 || seen == most) {
            pages.chain = directory ? FV_CHAIN_IS_ENDLESS : FV_CHAIN_ENDS;
            break;
        }
        uint64_t entry_count = number_at(&file, directory, file.count_bytes);
        if (directory >= bytes.size || entry_count >= bytes.size)
            break;
        uint64_t entries = directory + file.count_bytes;
        link = entries + entry_count * entry_bytes;
        if ((seen > 0 && !is_page(&file, entries)) || pages.count++ != wanted)
            continue;
        for (uint64_t entry = entries; entry < FV_MIN(link, bytes.size); entry += entry_bytes)
            if (!has_values(&file, entry))
                return pages;
        pages.wanted_at = directory;
    }
    return pages;
}
