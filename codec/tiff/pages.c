#include "codec/tiff/pages.h"

#include "codec/bytes.h"

#include <tiff.h>

enum { MAX_DIRECTORIES = 1 << 20, MIN_DIRECTORY_BYTES = 18 };
enum { RAW_SEARCH_DIRECTORIES = 8, PHOTOMETRIC_LINEAR_RAW = 34892 };

/* Entries are sorted by tag, and this one has the lowest of all. */
static bool is_page(FvIfd ifd)
{
    ifd.entry_count = FV_MIN(ifd.entry_count, 1);
    double kind = fv_ifd_number(fv_ifd_find(ifd, TIFFTAG_SUBFILETYPE), 0, 0);
    return !((uint32_t)FV_MIN(kind, UINT32_MAX) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

/* libtiff passes over a tag that it cannot read, and would show a page without its palette. The
 * tags of cameras and editors may point anywhere. */
static bool has_its_values(FvIfd ifd)
{
    for (uint64_t i = 0; i < ifd.entry_count; i++) {
        FvIfdEntry entry = fv_ifd_entry(ifd, i);
        if (entry.is_cut &&
            (entry.tag <= TIFFTAG_REFERENCEBLACKWHITE || entry.tag == TIFFTAG_ICCPROFILE))
            return false;
    }
    return ifd.entry_count > 0;
}

FvTiffChain fv_tiff_find_page(FvBytes file, int wanted, FvPageIndex *index)
{
    FvIfd header = fv_ifd_header(file), first = fv_ifd_next(header), found = {0};
    bool resumes = index->page_count > 0 && index->page <= wanted;
    FvIfd ifd = resumes ? fv_ifd_at(header, index->offset) : first;
    int count = resumes ? index->page : 0;
    FvTiffChain chain = header.is_whole ? FV_CHAIN_ENDS : FV_CHAIN_IS_CUT;
    size_t most = FV_MIN(file.size / MIN_DIRECTORY_BYTES + 1, MAX_DIRECTORIES);
    for (size_t seen = 0; ifd.at && !(resumes && found.at); ifd = fv_ifd_next(ifd)) {
        if (seen++ == most)
            return FV_CHAIN_IS_ENDLESS;
        if (!ifd.is_whole)
            chain = FV_CHAIN_IS_CUT;
        if (is_page(ifd) && count++ == wanted)
            found = ifd;
    }
    if (count == 0 && first.at) { /* a file of nothing but thumbnails */
        count = 1;
        found = wanted == 0 ? first : found;
    }
    bool is_whole = has_its_values(found);
    index->page_count = FV_MAX(index->page_count, count);
    index->page = wanted;
    index->offset = is_whole ? found.at : 0;
    return found.at && !is_whole ? FV_CHAIN_IS_CUT : chain;
}

static bool holds_sensor_data(FvIfd ifd)
{
    /* Those of Sony, Epson, Samsung, Nikon, Kodak and Pentax, in a file that names a maker. */
    static const double compressions[] = {32767, 32769, 32770, 32772, 34713, 65000, 65535};
    double photometric = fv_ifd_number(fv_ifd_find(ifd, TIFFTAG_PHOTOMETRIC), 0, 0);
    double compression = fv_ifd_number(fv_ifd_find(ifd, TIFFTAG_COMPRESSION), 0, 0);
    FvIfd first = fv_ifd_next(fv_ifd_header(ifd.file));
    for (int i = 0; i < FV_COUNT(compressions); i++)
        if (compression == compressions[i] && fv_ifd_find(first, TIFFTAG_MAKE).tag)
            return true;
    return photometric == PHOTOMETRIC_CFA || photometric == PHOTOMETRIC_LINEAR_RAW;
}

bool fv_tiff_is_camera_raw(FvBytes file)
{
    FvIfd ifd = fv_ifd_next(fv_ifd_header(file));
    bool is_canon_or_phase_one = FV_HAS_MARK(file, 8, "CR\2") || FV_HAS_MARK(file, 8, "IIIICwaR") ||
                                 FV_HAS_MARK(file, 8, "MMMMRaw");
    if (is_canon_or_phase_one || fv_ifd_find(ifd, TIFFTAG_DNGVERSION).tag)
        return true;
    bool shows_only_previews = true, hides_full_image = false;
    for (int i = 0; i < RAW_SEARCH_DIRECTORIES && ifd.at; i++, ifd = fv_ifd_next(ifd)) {
        if (holds_sensor_data(ifd))
            return true;
        shows_only_previews &= !is_page(ifd);
        FvIfdEntry children = fv_ifd_find(ifd, TIFFTAG_SUBIFD);
        for (uint64_t k = 0; k < FV_MIN(children.count, RAW_SEARCH_DIRECTORIES); k++) {
            double offset = FV_MIN(fv_ifd_number(children, k, 0), (double)file.size);
            FvIfd child = fv_ifd_at(ifd, (uint64_t)offset);
            if (holds_sensor_data(child))
                return true;
            hides_full_image |= child.entry_count > 0 && is_page(child);
        }
    }
    return shows_only_previews && hides_full_image;
}
