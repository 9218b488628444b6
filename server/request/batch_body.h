/* A batch's body: a form with the part `image` many times, or an archive. */
#pragma once

#include "core/pool.h"
#include "core/stream.h"
#include "server/request/multipart.h"

enum { FV_MAX_ITEMS = 1024 };

typedef struct {
    char *name;         /* as it was sent, in any encoding; may be empty */
    FvBytes bytes;      /* within the body, or `unpacked` */
    void *unpacked;     /* or NULL */
    const char *defect; /* static: why it cannot be read; or NULL */
} FvItemFile;

typedef struct {
    FvPool *pool;
    FvForm shared; /* the form's other parts, which each item gets */
    size_t unpacked_bytes;
    int count;
    FvItemFile files[FV_MAX_ITEMS];
} FvBatchBody;

/* Refuses too many files, or archives that unpack to more than `limit`, before any is decoded. */
FvBatchBody *fv_batch_body_read(const char *content_type, FvBytes bytes, size_t limit, FvPool *pool,
                                const FvCancelToken *cancel, FvError *error);
void fv_batch_body_free(FvBatchBody *body); /* takes NULL */
