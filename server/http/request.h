/* One request, as the routes see it. It belongs to its connection's thread, except while it is
 * paused: then it belongs to whoever will resume it. */
#pragma once

#include "codec/buffer.h"
#include "server/request/multipart.h"
#include "server/service/service.h"
#include "server/sockets/acceptor.h"

#include <microhttpd.h>

typedef struct FvRequest FvRequest;
typedef struct FvImgproxyUrl FvImgproxyUrl;

/* A step of a route. It must not block. It replies, refuses, or pauses the request. */
typedef void FvHandler(FvRequest *request);

typedef enum { FV_FOR_CLIENTS, FV_FOR_SIGNED_URLS_TOO, FV_FOR_HMAC_URLS_TOO, FV_FOR_ALL } FvAccess;

typedef struct {
    const char *methods; /* as Allow lists them */
    const char *pattern; /* each * is one segment, and a last ** is any number of them */
    FvHandler *answer;   /* once the whole request is in */
    FvHandler *check;    /* once its headers are, and can only refuse; NULL if it takes no body */
    FvAccess access;
    bool (*suits)(const FvRequest *); /* optional; where it does not, later routes are tried */
    /* Optional: whether the URL itself allows the request. It may refuse it too. */
    bool (*is_public)(FvRequest *);
} FvRoute;

/* For body.c. The buffer's capacity counts in the service's upload_bytes. */
typedef struct {
    FvBuffer buffer;
    FvPartTally files;    /* of a batch's form */
    bool is_listed;       /* among the incomplete ones, whose spare room another thread may take */
    pthread_mutex_t lock; /* guards the buffer while it is listed */
    TAILQ_ENTRY(FvRequest) link;
} FvUpload;

/* For single_flight.c. */
typedef struct {
    FvHex name; /* while others can join this request's job */
    LIST_ENTRY(FvRequest) link;
    FvRequest *follower; /* the next that waits for the same job */
} FvFlight;

enum { FV_MAX_REQUEST_ID = 64, FV_THREAD_IS_TAKEN = 1 << 30 };

struct FvRequest {
    FvService *service;
    FvAcceptor *acceptor;
    FvConnection *connection;
    struct MHD_Connection *mhd;
    atomic_int *thread_load; /* its thread's connections, and FV_THREAD_IS_TAKEN */
    double began;
    char id[FV_MAX_REQUEST_ID + 1];
    char traceparent[56]; /* the caller's, if it is valid */

    const char *method, *path; /* the path is percent-decoded */
    bool has_nul;              /* at which that cut the path or the query short */
    char *signed_target;       /* the path and query as they came, if they have a signature */
    bool is_signed;            /* once that is known to be good */
    bool is_public;            /* as the route says */
    int64_t signed_until;      /* or 0 */
    char *accept;              /* only if that header has several lines */
    const FvRoute *route;
    FvClient *client; /* NULL on a route for all */
    const char *rest; /* of the path, from the pattern's first wildcard */
    FvUpload body;
    size_t received, declared; /* the second from Content-Length */
    bool complete;             /* no more of the body is to come */
    FvHandler *next;
    bool paused; /* the connection's thread keeps this one throughout */
    FvJob job;

    /* For the routes that use the store. */
    FvIoTask io_task;
    FvHandler *work;
    bool repeats;
    FvItem item;
    int file;            /* the item's content, or -1 */
    const char *backend; /* of the daemon that ran the job whose result this is, or NULL */
    FvHex etag;          /* of the reply, without quotes, or empty */
    FvDigest recipe;     /* of all that decides the result */
    size_t result_size;  /* as a tag in the request's conditions states it */
    bool is_watcher, reported;
    double progress, watch_until, next_poll;

    /* For sources. */
    bool may_only_show;       /* it comes from a strange page to a private daemon */
    const char *cache_buster; /* or NULL */
    FvImgproxyUrl *imgproxy;  /* NULL unless the path is under imgproxy-prefix */
    FvFlight flight;
    FvResult *result; /* a reference, or NULL */
    FvCacheOutcome cache_outcome;

    FvError error; /* where a failure goes; it becomes the reply */
    int status;    /* of the reply; for a failure, 0 leaves it to the error */
    int retry_after;
    bool replied;
    size_t reply_size;

    char log_path[200]; /* copies, since the library may drop its own before the end */
    char log_method[16];
};

/* NULL if absent. */
const char *fv_header(const FvRequest *request, const char *name);
/* The Accept header, with all of its lines joined, or NULL. It lasts as long as the request. */
const char *fv_accept_header(FvRequest *request);
bool fv_method_is(const FvRequest *request, const char *method);
bool fv_method_reads(const FvRequest *request); /* GET or HEAD */
/* The query, percent-decoded and without a signature's keys. A key without a value has an empty
 * one. Its texts last as long as the request. */
bool fv_query_read(FvRequest *request, FvQuery *query);
/* Splits a query that is not the request's in place, and decodes it in the same way. */
bool fv_query_split(char *text, FvQuery *query, FvError *error);
bool fv_query_add(FvQuery *query, FvArgument argument, FvError *error);

/* Fails the request with a status that no FvStatus stands for. Returns false. */
bool fv_refuse(FvRequest *request, int status, const char *format, ...) FV_PRINTF(3);

/* Sets the connection aside until some thread calls fv_resume, once. Then `next` is called, unless
 * the request has failed meanwhile. */
void fv_pause(FvRequest *request, FvHandler *next);
void fv_resume(void *request);
/* Lets a route block its thread, if nobody would notice: this is the daemon's only request and the
 * thread's only connection, and new ones go to other threads until it is given back. */
bool fv_take_thread(FvRequest *request);
void fv_give_thread_back(FvRequest *request);
/* Whether the client of a paused request has hung up. Any thread may ask. */
bool fv_is_abandoned(void *request);

/* Gives the client the time for `bytes` at the least rate, from `since`. */
void fv_allow_time(FvRequest *request, double since, size_t bytes);
