#include "server/request/archive.h"

#include "codec/bytes.h"
#include "codec/gzip.h"
#include "core/utf8.h"
#include "server/common/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <iconv.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define GZIP_MARK FV_GZIP_MARK "\x08" /* and deflate */
enum { TAR_MARK_AT = 257, LONGEST_PATH = 1024 };

bool fv_is_archive(FvBytes bytes)
{
    return FV_HAS_MARK(bytes, 0, "PK\3\4") || FV_HAS_MARK(bytes, 0, "PK\5\6") ||
           FV_HAS_MARK(bytes, 0, GZIP_MARK) || FV_HAS_MARK(bytes, TAR_MARK_AT, "ustar\0") ||
           FV_HAS_MARK(bytes, TAR_MARK_AT, "ustar  \0");
}

static bool is_clutter(const char *path)
{
    static const char *const names[] = {"__MACOSX", "Thumbs.db", "desktop.ini", "@eaDir", "Icon\r"};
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

static bool check_size(const FvArchiveReader *reader, uint64_t before, uint64_t more,
                       FvError *error)
{
    return more <= reader->limit - before ||
           fv_fail(error, FV_TOO_LARGE,
                   "The archive unpacks to more than the %s that the settings max-body and memory "
                   "allow. Send it as several batches, or raise them.",
                   fv_size_text(reader->limit).text);
}

/* ---- gzip. libarchive's own filter ignores the checksum, and opens gzip within gzip. ---- */

typedef struct {
    const FvArchiveReader *reader;
    FvError *error;
    FvGzip file;
    size_t size; /* so far */
    uint8_t block[256 * FV_KIB];
} Gzip;

/* libarchive's callback. Gives 0 at the end, and -1 on failure. */
static la_ssize_t read_gzip(struct archive *archive, void *context, const void **block)
{
    (void)archive;
    Gzip *gzip = context;
    size_t size = 0;
    while (size == 0 && !gzip->file.has_ended && !fv_failed(gzip->error) &&
           fv_cancel_check(gzip->reader->cancel, gzip->error))
        if (!fv_gzip_read(&gzip->file, gzip->block, sizeof gzip->block, &size))
            fv_fail(
                gzip->error, FV_UNUSABLE,
                "The archive is damaged or cut short, as gzip -t will show. Send an intact one.");
    if (fv_failed(gzip->error) || !check_size(gzip->reader, gzip->size, size, gzip->error))
        return -1;
    gzip->size += size;
    *block = gzip->block;
    return (la_ssize_t)size;
}

/* ---- Files ---- */

static bool is_zip(struct archive *archive)
{
    return (archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
}

static bool lies_within(FvBytes bytes, const void *block)
{
    return (uintptr_t)block - (uintptr_t)bytes.data < bytes.size;
}

static bool count_unpacked(FvArchiveReader *reader, size_t size, FvError *error)
{
    if (!fv_budget_take(reader->budget, size))
        return fv_fail(error, FV_BUSY,
                       "Other uploads take the memory that the archive needs to unpack. Try again "
                       "shortly.");
    reader->unpacked += size;
    return true;
}

static void make_room(FvArchiveReader *reader, FvArchivedFile *file, FvError *error)
{
    size_t size = file->bytes.size;
    if (count_unpacked(reader, size, error))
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
    /* A ZIP's directory leads to the next file all the same. */
    return status != ARCHIVE_FATAL || is_zip(archive) || refuse_damaged(archive, error);
}

/* A ZIP's name that is not UTF-8, as Windows writes it, is in code page 437 by the standard. */
static const char *path_of(struct archive *archive, struct archive_entry *entry,
                           char converted[LONGEST_PATH])
{
    const char *path = archive_entry_pathname(entry);
    if (!path)
        return "";
    size_t size = strlen(path), room = LONGEST_PATH - 1;
    if (!is_zip(archive) || fv_valid_utf8_size(fv_bytes_of(path)) == size)
        return path;
    iconv_t converter = iconv_open("UTF-8", "CP437");
    if ((intptr_t)converter == -1)
        return path;
    char *from = (char *)path, *to = converted;
    iconv(converter, &from, &size, &to, &room);
    iconv_close(converter);
    *to = 0;
    /* In Shift JIS, GBK and Big5, a letter's second byte may be a backslash. Before the extension,
     * it would make the file a hidden one. */
    for (char *at = converted; at + 1 < to; at++)
        if ((unsigned char)at[0] > 127 && at[1] == '\\')
            at[1] = '_';
    return converted;
}

static bool read_file(FvArchiveReader *reader, struct archive *archive, struct archive_entry *entry,
                      FvBytes whole, FvError *error)
{
    char converted[LONGEST_PATH];
    FvArchivedFile file = {.path = path_of(archive, entry, converted),
                           .same_as = archive_entry_hardlink(entry)};
    uint64_t size = (uint64_t)archive_entry_size(entry);
    if (archive_entry_filetype(entry) == AE_IFDIR || is_clutter(file.path))
        return true;
    if (archive_entry_is_encrypted(entry)) {
        file.defect = "It is encrypted. Pack it without a password.";
    } else if (archive_entry_filetype(entry) == AE_IFLNK) {
        file.defect = "It is a symbolic link. Pack the file itself, as tar -h does.";
    } else if (size > 0) {
        file.bytes.size = size;
        if (!check_size(reader, reader->unpacked, size, error) ||
            !(reader->only_lists ? count_unpacked(reader, size, error)
                                 : read_bytes(reader, archive, whole, &file, error))) {
            fv_pool_free(reader->pool, file.unpacked);
            return false;
        }
    }
    return reader->take(reader->owner, file, error);
}

static void read_files(FvArchiveReader *reader, struct archive *archive, int status, FvBytes whole,
                       FvError *error)
{
    for (struct archive_entry *entry; status == ARCHIVE_OK || status == ARCHIVE_WARN;) {
        status = archive_read_next_header(archive, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            break;
        if (!fv_cancel_check(reader->cancel, error) ||
            !read_file(reader, archive, entry, whole, error))
            return;
    }
    if (status != ARCHIVE_EOF)
        refuse_damaged(archive, error);
}

static void read_gzipped(FvArchiveReader *reader, struct archive *archive, FvBytes bytes,
                         FvError *error)
{
    Gzip *gzip = fv_calloc(sizeof *gzip, error);
    if (!gzip)
        return;
    gzip->reader = reader;
    gzip->error = error;
    fv_gzip_begin(&gzip->file, bytes);
    read_files(reader, archive, archive_read_open(archive, gzip, NULL, read_gzip, NULL), bytes,
               error);
    /* The checksum comes after the tar's end. */
    for (const void *block; read_gzip(archive, gzip, &block) > 0;)
        continue;
    free(gzip);
}

static void read_archive(FvArchiveReader *reader, struct archive *archive, FvBytes bytes,
                         FvError *error)
{
    archive_read_support_format_tar(archive);
    if (FV_HAS_MARK(bytes, 0, GZIP_MARK)) {
        read_gzipped(reader, archive, bytes, error);
        return;
    }
    archive_read_support_format_zip_seekable(archive);
    read_files(reader, archive, archive_read_open_memory(archive, bytes.data, bytes.size), bytes,
               error);
}

bool fv_archive_read(FvArchiveReader *reader, FvBytes bytes, FvError *error)
{
    /* libarchive gives names in the thread's locale, and none that it cannot hold. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", 0), before = uselocale(utf8);
    struct archive *archive = archive_read_new();
    if (archive)
        read_archive(reader, archive, bytes, error);
    else
        fv_out_of_memory(error);
    archive_read_free(archive);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return !fv_failed(error);
}
