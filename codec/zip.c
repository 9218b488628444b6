#include "codec/zip.h"

#include "codec/bytes.h"

#include <libdeflate.h>
#include <string.h>

enum {
    LOCAL_BYTES = 30,
    CENTRAL_BYTES = 46,
    END_BYTES = 22,
    SHARED_BYTES = 26, /* what both of a file's headers say */
    VERSION = 10,
    NAME_IS_UTF8 = 1 << 11,
    MADE_ON_UNIX = 3 << 8,
    FIRST_DAY = 1 << 5 | 1, /* of 1980 */
    PLAIN_FILE_MODE = 0100644,
};

static uint8_t *put_file(uint8_t *at, FvZipEntry entry)
{
    size_t name_size = strlen(entry.name);
    at = fv_put_le(mempcpy(at, "PK\3\4", 4), VERSION, 2);
    at = fv_put_le(at, NAME_IS_UTF8, 2);
    at = fv_put_le(fv_put_le(at, 0, 4), FIRST_DAY, 2); /* stored, at midnight */
    at = fv_put_le(at, libdeflate_crc32(0, entry.bytes.data, entry.bytes.size), 4);
    at = fv_put_le(fv_put_le(at, entry.bytes.size, 4), entry.bytes.size, 4);
    at = fv_put_le(fv_put_le(at, name_size, 2), 0, 2);
    return mempcpy(mempcpy(at, entry.name, name_size), entry.bytes.data, entry.bytes.size);
}

static uint8_t *put_listing(uint8_t *at, const uint8_t *archive, size_t offset, FvZipEntry entry)
{
    at = fv_put_le(mempcpy(at, "PK\1\2", 4), MADE_ON_UNIX | VERSION, 2);
    at = mempcpy(at, archive + offset + 4, SHARED_BYTES);
    at = fv_put_le(at, 0, 8); /* no comment, first disk, no DOS attributes */
    at = fv_put_le(at, PLAIN_FILE_MODE, 2);
    return mempcpy(fv_put_le(at, offset, 4), entry.name, strlen(entry.name));
}

bool fv_zip_write(FvBuffer *archive, const FvZipEntry *entries, int count, FvError *error)
{
    size_t size = END_BYTES;
    for (int i = 0; i < count; i++)
        size += LOCAL_BYTES + CENTRAL_BYTES + 2 * strlen(entries[i].name) + entries[i].bytes.size;
    if (size >= UINT32_MAX)
        return fv_fail_parameter(error, FV_TOO_LARGE, "bundle",
                                 "The outputs come to more than the 4 GiB that a ZIP archive "
                                 "holds. Ask for bundle=multipart.");
    if (!fv_buffer_reserve(archive, size, error))
        return false;

    uint8_t *at = archive->data;
    for (int i = 0; i < count; i++)
        at = put_file(at, entries[i]);
    size_t offset = 0;
    for (int i = 0; i < count; i++) {
        at = put_listing(at, archive->data, offset, entries[i]);
        offset += LOCAL_BYTES + strlen(entries[i].name) + entries[i].bytes.size;
    }
    at = fv_put_le(mempcpy(at, "PK\5\6", 4), 0, 4);
    at = fv_put_le(fv_put_le(at, (size_t)count, 2), (size_t)count, 2);
    fv_put_le(fv_put_le(fv_put_le(at, size - END_BYTES - offset, 4), offset, 4), 0, 2);
    archive->size = size;
    return true;
}
