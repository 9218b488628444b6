/* Several files as one reply: a form, as browsers and mail libraries read it, or a ZIP archive. */
#pragma once

#include "server/request/job_spec.h"

enum { FV_MAX_FILE_NAME = 255 };

typedef struct {
    const char *name;      /* needs no quoting */
    const char *extension; /* for its file's name, where `name` has none */
    const char *file_name; /* NULL, or that name itself, in UTF-8; needs no quoting */
    const char *media_type;
    const char *report; /* JSON in ASCII, or NULL */
    FvBytes bytes;
} FvNamedFile;

/* With only the pool of `bytes` set, it is empty. */
typedef struct {
    FvBuffer bytes;
    char media_type[96];
} FvBundle;

bool fv_bundle_files(FvBundle *bundle, FvBundleForm form, const FvNamedFile *files, int count,
                     FvError *error);
