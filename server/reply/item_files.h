/* A batch's results and problems, kept one by one and then bundled. Each part's name is its item's
 * number, and its file's name is the item's with a new extension. */
#pragma once

#include "server/reply/bundle.h"

typedef struct FvItemFiles FvItemFiles;

FvItemFiles *fv_item_files_create(int count, FvPool *pool); /* NULL without memory */
void fv_item_files_free(FvItemFiles *files);                /* takes NULL */

/* Each copies the next item's. `name` is in any encoding, and `report` may be NULL. */
bool fv_item_files_add(FvItemFiles *files, const char *name, FvBytes bytes, const char *media_type,
                       const char *report, FvError *error);
bool fv_item_files_add_problem(FvItemFiles *files, const char *name, const FvError *problem,
                               FvError *error);
size_t fv_item_files_size(const FvItemFiles *files);

bool fv_item_files_bundle(const FvItemFiles *files, FvBundleForm form, FvBundle *bundle,
                          FvError *error);
