#include "server/store/fleet/address.h"

#include "server/common/files.h"
#include "server/common/percent.h"
#include "server/common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_PORT = 6379 };

static bool read_scheme(FvBrokerAddress *address, const char **rest)
{
    static const char *const schemes[] = {"redis", "rediss", "valkey", "valkeys", NULL};
    const char *end = strstr(*rest, "://");
    if (!end)
        return false;
    char scheme[16];
    snprintf(scheme, sizeof scheme, "%.*s", (int)(end - *rest), *rest);
    int index = fv_find_name(schemes, scheme);
    address->uses_tls = index % 2 == 1;
    *rest = end + strlen("://");
    return index >= 0;
}

/* Up to the last @, since people paste passwords unencoded. A single word is a password. */
static bool read_credentials(FvBrokerAddress *address, const char **rest)
{
    const char *start = *rest, *end = strrchr(start, '@');
    if (!end)
        return true;
    *rest = end + 1;
    const char *colon = memchr(start, ':', end - start);
    const char *password = colon ? colon + 1 : start;
    return fv_percent_decode(address->user, sizeof address->user, start,
                             colon ? colon - start : 0) &&
           fv_percent_decode(address->password, sizeof address->password, password, end - password);
}

static bool read_host(FvBrokerAddress *address, const char **rest)
{
    bool is_ipv6 = **rest == '[';
    const char *start = *rest + is_ipv6, *end = start + strcspn(start, is_ipv6 ? "]" : ":/");
    *rest = end + (*end == ']');
    return fv_percent_decode(address->host, sizeof address->host, start, end - start) &&
           is_ipv6 == (*end == ']') && fv_is_plain_name(address->host, sizeof address->host);
}

/* Leaves the number alone unless the text goes on with this mark and digits. */
static bool read_number(int *number, char mark, const char **rest)
{
    if (**rest != mark || !isdigit((unsigned char)(*rest)[1]))
        return true;
    char *end;
    long value = strtol(*rest + 1, &end, 10);
    *number = (int)value;
    *rest = end;
    return value <= UINT16_MAX;
}

static bool read_password_file(FvBrokerAddress *address, const char *path, FvError *error)
{
    char *text = fv_read_text_file(path, error);
    const char *password = text ? fv_trim(text) : "";
    if (!*password || strpbrk(password, "\r\n") || strlen(password) >= sizeof address->password)
        fv_fail(error, FV_UNUSABLE, "%s must hold the broker's password, on one line.", path);
    snprintf(address->password, sizeof address->password, "%s", password);
    free(text);
    return !fv_failed(error);
}

bool fv_broker_address_read(FvBrokerAddress *address, const FvSettings *settings, FvError *error)
{
    FvBrokerAddress read = {.port = DEFAULT_PORT};
    const char *rest = settings->broker;
    if (!read_scheme(&read, &rest) || !read_credentials(&read, &rest) || !read_host(&read, &rest) ||
        !read_number(&read.port, ':', &rest) || !read_number(&read.database, '/', &rest) ||
        rest[*rest == '/'])
        return fv_fail(error, FV_BAD_REQUEST,
                       "broker must be a URL such as redis://HOST:6379, or in full "
                       "redis[s]://USER:PASSWORD@HOST:PORT/DATABASE.");
    if (settings->broker_ca_file && !read.uses_tls)
        return fv_fail(error, FV_BAD_REQUEST, "broker-ca-file is for TLS: write rediss://.");
    *address = read;
    bool is_ipv6 = strchr(read.host, ':');
    fv_append(address->shown, sizeof address->shown, "redis%s://%s%s%s:%d/%d",
              read.uses_tls ? "s" : "", is_ipv6 ? "[" : "", read.host, is_ipv6 ? "]" : "",
              read.port, read.database);
    return !settings->broker_password_file ||
           read_password_file(address, settings->broker_password_file, error);
}
