/* A batch's body: a form with the part `image` many times, or an archive. */
#pragma once

#include "server/request/archive.h"
#include "server/request/multipart.h"

enum { FV_MAX_ITEMS = 1024 };

typedef struct {
    char *name;         /* as it was sent, in any encoding; may be empty */
    FvBytes bytes;      /* within the body, or `unpacked` */
    void *unpacked;     /* or NULL */
    const char *defect; /* static: why it cannot be read; or NULL */
} FvItemFile;

typedef struct {
    FvArchiveReader reader;
    FvForm shared; /* the form's other parts, which each item gets */
    int count;
    FvItemFile files[FV_MAX_ITEMS];
} FvBatchBody;

/* Refuses too many files, or an archive that unpacks to too much, before any is decoded. `limits`
 * has all but its `take` and `owner`. */
FvBatchBody *fv_batch_body_read(const char *content_type, FvBytes bytes, FvArchiveReader limits,
                                FvError *error);
void fv_batch_body_free(FvBatchBody *body); /* takes NULL */
