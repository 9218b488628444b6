/* Writes a ZIP archive of files that are stored as they are, since images come compressed. It has
 * no times, so the same files give the same bytes. libarchive would put each size after its file,
 * which readers that stream, such as Java's ZipInputStream, refuse for a stored one. */
#pragma once

#include "codec/buffer.h"

typedef struct {
    const char *name; /* in UTF-8 */
    FvBytes bytes;
} FvZipEntry;

/* `archive` must be empty. Refuses 4 GiB or more. */
bool fv_zip_write(FvBuffer *archive, const FvZipEntry *entries, int count, FvError *error);
