#include "server/request/archive.h"

#include "codec/bytes.h"
#include "server/common/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <string.h>

enum { TAR_MARK_AT = 257 };

bool fv_is_archive(FvBytes bytes)
{
    return FV_HAS_MARK(bytes, 0, "PK\3\4") || FV_HAS_MARK(bytes, 0, "PK\5\6") ||
           FV_HAS_MARK(bytes, 0, "\x1f\x8b\x08") || FV_HAS_MARK(bytes, TAR_MARK_AT, "ustar\0") ||
           FV_HAS_MARK(bytes, TAR_MARK_AT, "ustar  \0");
}

static bool is_clutter(const char *path)
{
    static const char *const names[] = {"__MACOSX", "Thumbs.db", "desktop.ini", "@eaDir"};
    for (size_t size; *path; path += size + (path[size] != 0)) {
        size = strcspn(path, "/\\");
        if (path[0] == '.' && strspn(path, ".") < size)
            return true;
        for (int i = 0; i < FV_COUNT(names); i++)
            if (strlen(names[i]) == size && strncasecmp(path, names[i], size) == 0)
                return true;
    }
    return false;
}

static bool refuse_damaged(struct archive *archive, FvError *error)
{
    const char *cause = archive_error_string(archive);
    return fv_fail(error, FV_UNUSABLE,
                   "The archive is damaged or cut short, or is no tar or ZIP (%.120s). Send an "
                   "intact one.",
                   cause ? cause : "no cause is known");
}

static bool check_size(const FvArchiveReader *reader, uint64_t size, FvError *error)
{
    return size <= reader->limit - reader->unpacked ||
           fv_fail(error, FV_TOO_LARGE,
                   "The archive unpacks to more than the %s that the settings max-body and memory "
                   "allow. Send it as several batches, or raise them.",
                   fv_size_text(reader->limit).text);
}

static bool lies_within(FvBytes bytes, const void *block)
{
    return (uintptr_t)block - (uintptr_t)bytes.data < bytes.size;
}

static void make_room(FvArchiveReader *reader, FvArchivedFile *file, FvError *error)
{
    size_t size = file->bytes.size;
    if (!fv_budget_take(reader->budget, size)) {
        fv_fail(error, FV_BUSY,
                "Other uploads take the memory that the archive needs to unpack. Try again "
                "shortly.");
        return;
    }
    reader->unpacked += size;
    file->unpacked = fv_take_memory(reader->pool, size, error);
    file->bytes.data = file->unpacked ? memset(file->unpacked, 0, size) : NULL;
}

/* A file that is stored as it is comes as one block, and stays where it lies. A sparse one has gaps
 * between its blocks. */
static bool read_bytes(FvArchiveReader *reader, struct archive *archive, FvBytes whole,
                       FvArchivedFile *file, FvError *error)
{
    size_t size = file->bytes.size, length;
    const void *block;
    la_int64_t offset;
    int status;
    while ((status = archive_read_data_block(archive, &block, &length, &offset)) == ARCHIVE_OK) {
        if (length == 0)
            continue;
        if ((uint64_t)offset > size || length > size - (size_t)offset)
            break;
        if (length == size && lies_within(whole, block)) {
            file->bytes.data = block;
            continue;
        }
        if (!file->unpacked)
            make_room(reader, file, error);
        if (!file->unpacked || !fv_cancel_check(reader->cancel, error))
            return false;
        memcpy((char *)file->unpacked + offset, block, length);
    }
    if (status != ARCHIVE_EOF || !file->bytes.data)
        file->defect =
            "The archive's copy of it is damaged, or compressed in a way that the daemon "
            "does not read. Pack it anew.";
    return status != ARCHIVE_FATAL || refuse_damaged(archive, error);
}

static bool read_file(FvArchiveReader *reader, struct archive *archive, struct archive_entry *entry,
                      FvBytes whole, FvError *error)
{
    const char *path = archive_entry_pathname(entry);
    FvArchivedFile file = {.path = path ? path : "", .same_as = archive_entry_hardlink(entry)};
    uint64_t size = (uint64_t)archive_entry_size(entry);
    if (archive_entry_filetype(entry) == AE_IFDIR || is_clutter(file.path)) {
        /* Passing over a file in a gzipped tar unpacks it too. */
        return archive_filter_count(archive) == 1 || check_size(reader, size, error);
    }
    if (archive_entry_is_encrypted(entry)) {
        file.defect = "It is encrypted. Pack it without a password.";
    } else if (archive_entry_filetype(entry) == AE_IFLNK) {
        file.defect = "It is a symbolic link. Pack the file itself, as tar -h does.";
    } else if (size > 0) {
        file.bytes.size = size;
        if (!check_size(reader, size, error) || !read_bytes(reader, archive, whole, &file, error)) {
            fv_pool_free(reader->pool, file.unpacked);
            return false;
        }
    }
    return reader->take(reader->owner, file, error);
}

static void read_files(FvArchiveReader *reader, struct archive *archive, FvBytes bytes,
                       FvError *error)
{
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip_seekable(archive);
    int status = archive_read_open_memory(archive, bytes.data, bytes.size);
    for (struct archive_entry *entry; status == ARCHIVE_OK || status == ARCHIVE_WARN;) {
        status = archive_read_next_header(archive, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            break;
        uint64_t passed = archive_filter_count(archive) > 1 ? archive_filter_bytes(archive, 0) : 0;
        if (!check_size(reader, passed - FV_MIN(passed, reader->unpacked), error) ||
            !fv_cancel_check(reader->cancel, error) ||
            !read_file(reader, archive, entry, bytes, error))
            return;
    }
    if (status != ARCHIVE_EOF)
        refuse_damaged(archive, error);
}

bool fv_archive_read(FvArchiveReader *reader, FvBytes bytes, FvError *error)
{
    /* libarchive gives names in the thread's locale, and none that it cannot hold. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", 0), before = uselocale(utf8);
    struct archive *archive = archive_read_new();
    if (archive)
        read_files(reader, archive, bytes, error);
    else
        fv_out_of_memory(error);
    archive_read_free(archive);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return !fv_failed(error);
}
