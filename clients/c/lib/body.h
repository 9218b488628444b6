/* A request's body: the input alone, or a form. Files are read as they are sent, and can be sent
 * again. It refers to the call, which must outlive it. */
#pragma once

#include "clients/c/fovea.h"

#include <curl/curl.h>

typedef struct {
    int file; /* or -1, for bytes in memory */
    const char *data;
    char *owned; /* what came from a pipe */
    size_t size, offset;
} FvStream;

typedef struct {
    FvStream *streams;
    int count;
    curl_mime *form;
} FvBody;

/* Opens the call's files, and makes them the handle's upload. Close it after a failure too. */
bool fv_body_open(FvBody *body, CURL *curl, const FvCall *call, FvReply *reply);
void fv_body_rewind(FvBody *body);
void fv_body_close(FvBody *body);
