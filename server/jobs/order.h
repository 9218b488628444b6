/* What a request asks for, read from its steps and its query. */
#pragma once

#include "codec/codec.h"
#include "ops/pipeline.h"
#include "server/settings/settings.h"

enum { FV_MAX_QUERY = 64 };

typedef struct {
    FvArgument items[FV_MAX_QUERY];
    int count;
} FvQuery;

typedef struct {
    FvPipeline *pipeline;     /* the job frees it */
    FvBytes body;             /* a file or a form; the owner's until the job is done */
    const char *content_type; /* likewise, or NULL */
    FvReadOptions read;
    FvWriteOptions write;
    bool wants_json;
    bool negotiated; /* Accept chose the format */
    bool profile;    /* time each step */
} FvOrder;

/* Sets all but the body. `accept` is that header, or NULL. */
bool fv_order_parse(FvOrder *order, const char *steps, const FvQuery *query, const char *accept,
                    const FvSettings *settings, FvError *error);
