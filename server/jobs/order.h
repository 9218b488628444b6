/* What a request asks for, read from its steps and its query. */
#pragma once

#include "codec/codec.h"
#include "ops/pipeline.h"
#include "server/digest.h"
#include "server/settings/settings.h"

enum { FV_MAX_QUERY = 64 };

typedef struct {
    FvArgument items[FV_MAX_QUERY];
    int count;
} FvQuery;

typedef enum { FV_REPLY_FILE, FV_REPLY_JSON, FV_REPLY_NOTHING } FvReplyForm;

typedef struct FvJobKind FvJobKind;

typedef struct {
    const FvJobKind *kind;    /* NULL means steps on a picture */
    void *task;               /* all that another kind keeps; the job frees it */
    FvPipeline *pipeline;     /* the job frees it */
    FvBytes body;             /* a file or a form; the owner's until the job is done */
    const char *content_type; /* likewise, or NULL */
    FvHex owner;              /* whose stored images it may use */
    FvHex stored;             /* the id of one that takes the body's place, or empty */
    FvReadOptions read;
    FvWriteOptions write;
    FvReplyForm form;
    bool negotiated; /* Accept chose the format */
    bool profile;    /* time each step */
} FvOrder;

/* Sets what the steps and the query say. `accept` is that header, or NULL. */
bool fv_order_parse(FvOrder *order, const char *steps, const FvQuery *query, const char *accept,
                    const FvSettings *settings, FvError *error);

void fv_digest_add_run(FvDigest *digest, const char *steps, const FvQuery *query);
