#include "server/store/fleet/credentials.h"

#include "server/common/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool take(FvCredentials *credentials, const char *access_key, const char *secret_key)
{
    size_t size = sizeof credentials->access_key;
    return access_key && *access_key && secret_key && *secret_key &&
           (size_t)snprintf(credentials->access_key, size, "%s", access_key) < size &&
           (size_t)snprintf(credentials->secret_key, size, "%s", secret_key) < size;
}

static bool read_file(FvCredentials *credentials, const char *path, FvError *error)
{
    static const char gaps[] = ": \t\r\n";
    char *text = fv_read_text_file(path, error), *rest;
    if (!text)
        return false;
    const char *access_key = strtok_r(text, gaps, &rest), *secret_key = strtok_r(NULL, gaps, &rest);
    bool is_pair = take(credentials, access_key, secret_key) && !strtok_r(NULL, gaps, &rest);
    free(text);
    return is_pair || fv_fail(error, FV_UNUSABLE, "%s must hold ACCESS_KEY:SECRET_KEY.", path);
}

bool fv_credentials_read(FvCredentials *credentials, const char *prefix, const char *key_file,
                         FvError *error)
{
    *credentials = (FvCredentials){0};
    if (key_file)
        return read_file(credentials, key_file, error);
    const char *token = getenv("AWS_SESSION_TOKEN");
    credentials->session_token = token && *token ? token : NULL;
    return take(credentials, getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY")) ||
           fv_fail(error, FV_BAD_REQUEST,
                   "%s needs keys. Set %s-key-file, or the variables AWS_ACCESS_KEY_ID and "
                   "AWS_SECRET_ACCESS_KEY.",
                   prefix, prefix);
}
