/* The keys to the bucket: from blobs-key-file, or else from AWS's usual variables, and from nowhere
 * else. */
#pragma once

#include "server/settings/settings.h"

typedef struct {
    char access_key[256], secret_key[256];
    const char *session_token; /* or NULL */
} FvCredentials;

bool fv_credentials_read(FvCredentials *credentials, const FvSettings *settings, FvError *error);
