/* This daemon's copies of the fleet's files. They have no names, so a crash leaves none behind.
 * The last stored images are kept, so that steps on one need not fetch it each time. Any thread
 * that may block may call it. */
#pragma once

#include "server/store/fleet/blob_store.h"
#include "server/store/store.h"

typedef struct FvSpool FvSpool;

FvSpool *fv_spool_create(const FvSettings *settings, FvBlobStore *blob_store, FvError *error);
void fv_spool_destroy(FvSpool *spool); /* takes NULL */

/* A descriptor of the item's content, for the caller to read by offset and close; or -1. */
int fv_spool_open(FvSpool *spool, const FvItem *item, const FvCancelToken *cancel, FvError *error);
