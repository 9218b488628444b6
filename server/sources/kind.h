/* What sources.c and the kinds of source share. */
#pragma once

#include "server/sources/sources.h"

typedef struct FvNamedSource FvNamedSource;

typedef struct {
    int threads;
    bool (*open)(FvNamedSource *source, FvError *error);
    void (*close)(FvNamedSource *source); /* after a failure too */
    /* Fills the fetch's buffer, unless what it knows still holds. */
    bool (*fetch)(FvNamedSource *source, FvFetch *fetch, FvError *error);
    bool (*is_current)(void *source, const char *path, const FvRevision *revision); /* or NULL */
} FvSourceKind;

/* The second is for HTTP and S3. */
extern const FvSourceKind fv_folder_kind, fv_remote_kind;

struct FvNamedSource {
    FvOrigin origin;
    const FvSourceKind *kind;
    void *state; /* the kind's */
    const FvSettings *settings;
    char name[64], url[FV_MAX_PATH]; /* the second ends in a slash */
    FvBudget budget;
    atomic_size_t booked; /* its part of that */
    atomic_ullong fetches, bytes, failures;
};

/* Gives the fetch's buffer room for `size` bytes in all, within max-body and the budget. */
bool fv_fetch_reserve(FvNamedSource *source, FvFetch *fetch, size_t size, FvError *error);

/* Both return false. The second is for what the source has done wrong, not the request. */
bool fv_fail_as_missing(const FvNamedSource *source, const FvFetch *fetch, FvError *error);
bool fv_fail_at_origin(const FvNamedSource *source, FvFetch *fetch, FvError *error,
                       const char *format, ...) FV_PRINTF(4);
