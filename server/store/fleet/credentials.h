/* The keys to a bucket: from the setting PREFIX-key-file, or else from AWS's usual variables, and
 * from nowhere else. */
#pragma once

#include "core/error.h"

typedef struct {
    char access_key[256], secret_key[256];
    const char *session_token; /* or NULL */
} FvCredentials;

bool fv_credentials_read(FvCredentials *credentials, const char *prefix, const char *key_file,
                         FvError *error);
