/* A batch's results and problems, kept one by one and then bundled. Each part's name is its item's
 * number, and its file's name is the item's with a new extension. */
#pragma once

#include "server/reply/bundle.h"

typedef struct {
    char number[12], file_name[FV_MAX_FILE_NAME + 1], media_type[96];
    char *report;
    void *bytes;
} FvKeptFile;

typedef struct {
    FvPool *pool;
    size_t size;
    int count;
    FvNamedFile *named; /* for fv_bundle_files; they point into `kept` */
    FvKeptFile kept[];
} FvItemFiles;

FvItemFiles *fv_item_files_create(int count, FvPool *pool); /* NULL without memory */
void fv_item_files_free(FvItemFiles *files);                /* takes NULL */

/* Copies the next item's. `name` is in any encoding, and `report` may be NULL. */
bool fv_item_files_add(FvItemFiles *files, const char *name, FvBytes bytes, const char *media_type,
                       const char *report, FvError *error);
