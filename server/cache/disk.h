/* The result cache's file: an SQLite database, from which the least recently used results go first.
 * Daemons on one machine can share it. A failure is logged once, and costs only hits. */
#pragma once

#include "server/cache/result.h"

#define FV_RESULTS_NAME "results.db"

typedef struct FvResultFile FvResultFile;

/* A damaged file is replaced. */
FvResultFile *fv_result_file_open(const char *folder, size_t limit, FvError *error);
void fv_result_file_close(FvResultFile *file);         /* takes NULL */
size_t fv_result_file_bytes(const FvResultFile *file); /* does not block */

/* For any thread. NULL if there is none of up to `largest` bytes. */
FvResult *fv_result_file_read(FvResultFile *file, FvHex key, size_t largest);
/* For one thread. Marks each as used, and writes those that are not on disk. */
void fv_result_file_write(FvResultFile *file, FvResult *const *results, int count);
