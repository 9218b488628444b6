/* What a request asks for, read from its steps and its query. */
#pragma once

#include "codec/codec.h"
#include "ops/plan.h"
#include "server/common/digest.h"
#include "server/request/multipart.h"
#include "server/settings/settings.h"

enum { FV_MAX_QUERY = 64, FV_MAX_PAGES = 10000 };

typedef struct {
    FvArgument items[FV_MAX_QUERY];
    int count;
} FvQuery;

typedef enum {
    FV_REPLY_DEFAULT, /* JSON after a measurement, else a file */
    FV_REPLY_FILE,
    FV_REPLY_JSON,
    FV_REPLY_TABLE, /* a measurement's findings as CSV */
    FV_REPLY_NOTHING,
} FvReplyForm;

/* How an output is to be written. */
typedef struct {
    FvReplyForm form;
    FvWriteOptions write;
    FvYesNo with_values; /* of a signal, in JSON */
    bool is_for_web;     /* where no format is asked for, it is one that browsers show */
    unsigned acceptable; /* a bit for each format, while format=auto has yet to choose */

    /* For imgproxy's URLs. */
    uint8_t qualities[FV_FORMAT_COUNT]; /* in place of write's, for a format that has one here */
    bool may_exceed_max_bytes;
} FvOutputOptions;

typedef enum { FV_UNBUNDLED, FV_BUNDLE_MULTIPART, FV_BUNDLE_ZIP } FvBundleForm;

typedef struct FvJobKind FvJobKind;

typedef struct {
    const FvJobKind *kind;    /* NULL means steps on an image */
    void *task;               /* all that another kind keeps; the job frees it */
    FvPlan *plan;             /* the job frees it; NULL while it is still in the body */
    FvBytes body;             /* a file or a form; the owner's until the job is done */
    const char *content_type; /* likewise, or NULL */
    const FvForm *form;       /* in a batch, the parts that its items share; else NULL */
    FvHex owner;              /* whose stored images it may use */
    FvHex stored;             /* the id of one that takes the body's place, or empty */
    FvReadOptions read;
    FvOutputOptions output_options;          /* for outputs that have none of their own */
    FvOutputOptions outputs[FV_MAX_OUTPUTS]; /* of the plan's outputs, with their forms settled */
    FvBundleForm bundle;
    double dpr;      /* or 0 */
    bool negotiated; /* Accept had a say */
    bool profile;    /* time each step */

    /* For reading a pipeline from the body. */
    const char *accept; /* that header, or NULL; the owner's until the job is done */
    unsigned in_query;  /* a bit for each FvOption that the query gives */
    int max_steps;
    bool prefers_avif;
} FvJobSpec;

/* Sets what the steps and the query say. Without steps, the plan is left to
 * server/request/json_pipeline.h.
 */
bool fv_job_spec_parse(FvJobSpec *spec, const char *steps, const FvQuery *query, const char *accept,
                       const FvSettings *settings, FvError *error);

/* Makes the plan of these chains, whose steps it takes over. `outputs` are set by then. */
bool fv_job_spec_settle(FvJobSpec *spec, const FvChain *chains, int count, FvError *error);

void fv_digest_add_run(FvDigest *digest, const char *steps, const FvQuery *query);
