#include "codec/tiff/ifd.h"

#include "codec/bytes.h"

#include <tiff.h>

static size_t type_bytes(int type)
{
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    return type < FV_COUNT(sizes) ? sizes[type] : 0;
}

static uint64_t number_at(FvIfd ifd, uint64_t at, size_t size)
{
    return fv_number_at(ifd.file, at, size, ifd.big_endian);
}

static size_t count_bytes(FvIfd ifd)
{
    return ifd.offset_bytes == 8 ? 8 : 2;
}

static size_t entry_bytes(FvIfd ifd)
{
    return 4 + 2 * ifd.offset_bytes;
}

FvIfd fv_ifd_header(FvBytes file)
{
    FvIfd ifd = {.file = file, .big_endian = FV_HAS_MARK(file, 0, "MM")};
    ifd.link = ifd.offset_bytes = number_at(ifd, 2, 2) == TIFF_VERSION_BIG ? 8 : 4;
    ifd.is_whole = file.size >= 2 * ifd.offset_bytes;
    return ifd;
}

FvIfd fv_ifd_at(FvIfd any, uint64_t offset)
{
    FvIfd ifd = {any.file, any.big_endian, any.offset_bytes, offset, 0, any.file.size, false};
    FvBytes entries = fv_bytes_from(fv_bytes_from(ifd.file, offset), count_bytes(ifd));
    if (offset == 0)
        return ifd;
    uint64_t stated = number_at(ifd, offset, count_bytes(ifd));
    ifd.entry_count = FV_MIN(stated, entries.size / entry_bytes(ifd));
    ifd.is_whole =
        stated == ifd.entry_count && entries.size - stated * entry_bytes(ifd) >= ifd.offset_bytes;
    if (ifd.is_whole)
        ifd.link = offset + count_bytes(ifd) + stated * entry_bytes(ifd);
    return ifd;
}

FvIfd fv_ifd_next(FvIfd ifd)
{
    return fv_ifd_at(ifd, number_at(ifd, ifd.link, ifd.offset_bytes));
}

FvIfdEntry fv_ifd_entry(FvIfd ifd, uint64_t index)
{
    uint64_t at = ifd.at + count_bytes(ifd) + index * entry_bytes(ifd);
    FvIfdEntry entry = {.tag = (int)number_at(ifd, at, 2),
                        .type = (int)number_at(ifd, at + 2, 2),
                        .count = number_at(ifd, at + 4, ifd.offset_bytes),
                        .big_endian = ifd.big_endian};
    uint64_t size = FV_MIN(entry.count, ifd.file.size) * type_bytes(entry.type);
    at += 4 + ifd.offset_bytes;
    FvBytes rest = fv_bytes_from(
        ifd.file, size > ifd.offset_bytes ? number_at(ifd, at, ifd.offset_bytes) : at);
    entry.is_cut = rest.size < size;
    if (!entry.is_cut)
        entry.values = (FvBytes){rest.data, size};
    return entry;
}

FvIfdEntry fv_ifd_find(FvIfd ifd, int tag)
{
    for (uint64_t i = 0; i < ifd.entry_count; i++)
        if (number_at(ifd, ifd.at + count_bytes(ifd) + i * entry_bytes(ifd), 2) == (uint64_t)tag)
            return fv_ifd_entry(ifd, i);
    return (FvIfdEntry){0};
}

double fv_ifd_number(FvIfdEntry entry, uint64_t index, double otherwise)
{
    size_t size = type_bytes(entry.type);
    if (size == 0 || index >= entry.values.size / size)
        return otherwise;
    if (entry.type != TIFF_RATIONAL)
        return (double)fv_number_at(entry.values, index * size, size, entry.big_endian);
    double above = (double)fv_number_at(entry.values, index * size, 4, entry.big_endian);
    double below = (double)fv_number_at(entry.values, index * size + 4, 4, entry.big_endian);
    return below > 0 ? above / below : otherwise;
}
