/* libfovea, a client of the Fovea daemon. Build with `pkg-config --cflags --libs fovea`.
 *
 * A client keeps its connection between calls, and belongs to one thread at a time. Each call fills
 * in its reply whether it succeeds or not, and the caller frees that with fv_reply_free. */
#ifndef FOVEA_H
#define FOVEA_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct FvClient FvClient;

/* Zero means the default. The strings are copied. */
typedef struct {
    /* http://HOST:PORT, https://HOST:PORT or unix:PATH; else $FOVEA_URL, else 127.0.0.1:8420. */
    const char *url;
    const char *token; /* else $FOVEA_TOKEN */
    double patience;   /* seconds of Retry-After to wait out in one call: 60, or none if negative */
    /* Asked about once a second or more. True ends the call, and the daemon's work on it. */
    bool (*should_stop)(void *context);
    void *context;
} FvClientOptions;

/* The file at `path`, or else `size` bytes at `data`. */
typedef struct {
    const char *name; /* of its part, as a step's parameter knows it; the input needs none */
    const char *path;
    const void *data;
    size_t size;
} FvUpload;

/* Any member may be left out. */
typedef struct {
    FvUpload input;
    const FvUpload *parts; /* further files, such as "psf" */
    int part_count;
    const char *query;          /* as in a URL: "format=jpeg&quality=90" */
    const char *const *headers; /* such as "Prefer: respond-async"; ends with NULL */
    /* The file to write, whole or not at all. Its extension is the format, unless the query names
     * one. Without it, the reply holds the bytes. */
    const char *output;
} FvCall;

typedef struct {
    int status; /* HTTP's; 0 if the daemon gave no whole reply, and -1 if the fault is local */
    char *data; /* followed by a zero byte, so that JSON is a string; NULL with `output` */
    size_t size;
    /* From the headers, or NULL. `findings` is JSON, with `warning`, `truncated`, `scale` and
     * `offset` where they apply. Beside an NPY it may have `has_alpha`: put that in the query when
     * you send the array again. */
    char *media_type, *findings, *timing, *backend;
    char detail[1024];            /* of a failure: the cause and the way out */
    char step[64], parameter[64]; /* at fault, or empty */
} FvReply;

/* One of the outputs of a JSON pipeline. It points into the reply. */
typedef struct {
    char name[256];
    const char *data;
    size_t size;
} FvOutput;

/* `options` may be NULL. This connects to nothing yet, and gives NULL only for lack of memory. */
FvClient *fv_client_open(const FvClientOptions *options);
void fv_client_close(FvClient *client);

/* Runs steps such as "deblur/resize:width=800". With NULL for `steps`, they are the JSON in the
 * part "pipeline". */
bool fv_client_run(FvClient *client, const char *steps, const FvCall *call, FvReply *reply);

/* Runs the steps on each of `count` inputs, at most 1024, in place of the call's own. The reply is
 * one array where the query has format=npy, and else is for fv_reply_item. An `output` gets it
 * whole. */
bool fv_client_batch(FvClient *client, const char *steps, const FvUpload *inputs, int count,
                     const FvCall *call, FvReply *reply);

/* Runs "bfs", "pagerank" or another algorithm on a graph's file. */
bool fv_client_graph(FvClient *client, const char *algorithm, const FvCall *call, FvReply *reply);

/* Any other request, such as "GET" of "/v1/ops". `call` may be NULL. */
bool fv_client_request(FvClient *client, const char *method, const char *path, const FvCall *call,
                       FvReply *reply);

/* Finds the output of this index in a multipart reply. False past the last. */
bool fv_reply_output(const FvReply *reply, int index, FvOutput *output);
/* That output's findings, as `size` bytes of JSON within the reply, or NULL. */
const char *fv_output_findings(const FvReply *reply, const FvOutput *output, size_t *size);
/* Copies the next item of a batch's reply, as if it had been sent alone: its `status` says whether
 * it failed. `position` is 0 at first. False past the last. */
bool fv_reply_item(const FvReply *reply, size_t *position, FvReply *item);
void fv_reply_free(FvReply *reply);

/* The path and query of a file in a source, such as "shop/2026/hat.heic", to put after the daemon's
 * or the CDN's address. `query` is NULL, or texts such as "steps=resize:width=640" and
 * "expires=1900000000" that end with NULL. Nothing is encoded yet. `key` is the text of the
 * daemon's signing-key-file, or NULL for no signature. The caller frees the URL. It is NULL, with
 * errno set, for an empty key or for lack of memory. */
char *fv_source_url(const char *path, const char *const *query, const char *key);

/* Writes a file whole or not at all. A failure leaves its cause in errno. */
bool fv_save(const char *path, const void *data, size_t size);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
