/* The store's contents: files in one folder that are written once, under names that are never used
 * again. One counts only once the database names it, so a crash leaves at worst a stray. Any thread
 * may call it. `folder` is a descriptor. */
#pragma once

#include "core/error.h"
#include "server/common/digest.h"

/* When it returns true, the file and its name are on disk. */
bool fv_blob_write(int folder, const char *name, FvBytes content, FvError *error);
int fv_blob_open(int folder, const char *name, size_t size, FvError *error);
bool fv_blob_is_whole(int folder, const char *name, size_t size);
void fv_blob_remove(int folder, const char *name); /* takes an empty name */
/* Removes the blobs that `is_wanted` does not know. */
void fv_blobs_sweep(int folder, bool (*is_wanted)(const char *name, void *context), void *context);

/* Leaves the reason for a failure in errno. */
bool fv_write_all(int file, FvBytes content);
bool fv_disk_has_room(int folder, size_t size);
bool fv_is_disk_full(int error_number);
/* Returns false. */
bool fv_fail_disk(FvError *error, const char *doing, int error_number);
