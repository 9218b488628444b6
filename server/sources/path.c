#include "server/sources/path.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

bool fv_source_check_path(const char *path, FvError *error)
{
    if (strlen(path) >= FV_MAX_PATH)
        return fv_fail(error, FV_BAD_REQUEST, "A path in a source has at most %d bytes.",
                       FV_MAX_PATH - 1);
    for (const char *at = path; *at; at++)
        if (iscntrl((unsigned char)*at) || *at == '\\')
            return fv_fail(error, FV_BAD_REQUEST,
                           "A path in a source cannot hold a backslash or a control character.");
    for (const char *at = path;; at++) {
        size_t length = strcspn(at, "/");
        if (length <= 2 && strspn(at, ".") == length)
            return fv_fail(error, FV_BAD_REQUEST,
                           "'%.100s' is not the path of a file. Write it without '.', '..' or a "
                           "slash too many, as in 2026/hat.jpg.",
                           path);
        if (*at == '.')
            return fv_fail(error, FV_NOT_FOUND,
                           "A source does not serve names that begin with a dot.");
        at += length;
        if (!*at)
            return true;
    }
}

bool fv_path_under(const char *base, const char *url, char path[FV_MAX_PATH])
{
    const char *base_path = strchr(strstr(base, "://") + 3, '/');
    size_t authority = base_path - base;
    char whole[2 * FV_MAX_PATH], prefix[FV_MAX_PATH];
    if (strncasecmp(base, url, authority) != 0 || url[authority] != '/' ||
        !fv_percent_decode(whole, sizeof whole, url + authority, strcspn(url + authority, "?#")) ||
        !fv_percent_decode(prefix, sizeof prefix, base_path, strlen(base_path)))
        return false;
    return strncmp(whole, prefix, strlen(prefix)) == 0 &&
           snprintf(path, FV_MAX_PATH, "%s", whole + strlen(prefix)) < FV_MAX_PATH;
}
