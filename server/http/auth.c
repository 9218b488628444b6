#include "server/http/auth.h"

#include "core/clock.h"
#include "server/common/text.h"

#include <arpa/inet.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Of the scheme, host and port with which a URL begins. */
static size_t origin_length(const char *url)
{
    const char *host = strstr(url, "://");
    return host ? (size_t)(strchrnul(host + 3, '/') - url) : strlen(url);
}

static bool is_listed_origin(const FvRequest *request, const char *url)
{
    const FvWords *origins = &request->service->settings->cors_origin;
    size_t length = url ? origin_length(url) : 0;
    for (int i = 0; url && i < origins->count; i++) {
        const char *listed = origins->items[i];
        if (strcmp(listed, "*") == 0 ||
            (origin_length(listed) == length && strncasecmp(listed, url, length) == 0))
            return true;
    }
    return false;
}

static bool is_our_host(const FvSettings *settings, const char *host_and_port)
{
    char host[256];
    int bracket = host_and_port[0] == '[';
    snprintf(host, sizeof host, "%s", host_and_port + bracket);
    host[strcspn(host, bracket ? "]" : ":")] = '\0';
    for (int i = 0; i < settings->allowed_host.count; i++)
        if (strcasecmp(settings->allowed_host.items[i], host) == 0)
            return true;
    return strcasecmp(host, "localhost") == 0 ||
           inet_pton(bracket ? AF_INET6 : AF_INET, host, &(struct in6_addr){0}) == 1;
}

/* Else a page could point a name of its own at this machine, and pass for our own origin. */
static bool check_host(FvRequest *request)
{
    const char *host = fv_header(request, MHD_HTTP_HEADER_HOST);
    return !host || is_our_host(request->service->settings, host) ||
           fv_refuse(request, MHD_HTTP_FORBIDDEN,
                     "Without tokens, the daemon answers only as localhost or at an IP address. "
                     "To use the name in '%.100s', add it to the setting allowed-host.",
                     host);
}

static bool header_is(const FvRequest *request, const char *name, const char *value)
{
    const char *text = fv_header(request, name);
    return text && strcasecmp(text, value) == 0;
}

static bool is_from_another_origin(const FvRequest *request)
{
    const char *origin = fv_header(request, MHD_HTTP_HEADER_ORIGIN);
    if (origin) {
        const char *host = strstr(origin, "://");
        return !(host && header_is(request, MHD_HTTP_HEADER_HOST, host + 3)) &&
               !header_is(request, "Sec-Fetch-Site", "same-origin"); /* behind a proxy */
    }
    /* An <img> sends no Origin. A link that the user follows is the user's own request. */
    return (header_is(request, "Sec-Fetch-Site", "cross-site") ||
            header_is(request, "Sec-Fetch-Site", "same-site")) &&
           !header_is(request, "Sec-Fetch-Dest", "document");
}

static bool refuse_origin(FvRequest *request, const char *url)
{
    return fv_refuse(request, MHD_HTTP_FORBIDDEN,
                     "A page from %.*s may not use this daemon. To allow it, add its origin to "
                     "the setting cors-origin.",
                     url ? (int)FV_MIN(origin_length(url), 100) : 100,
                     url ? url : "another origin");
}

static const char *page_of(const FvRequest *request)
{
    const char *origin = fv_header(request, MHD_HTTP_HEADER_ORIGIN);
    return origin ? origin : fv_header(request, MHD_HTTP_HEADER_REFERER);
}

static bool is_trusted_page(const FvRequest *request)
{
    const char *page = page_of(request);
    return !is_from_another_origin(request) || is_listed_origin(request, page ? page : "null");
}

static bool check_origin(FvRequest *request)
{
    return is_trusted_page(request) || refuse_origin(request, page_of(request));
}

bool fv_auth_check_unsigned_source(FvRequest *request)
{
    const FvSettings *settings = request->service->settings;
    return settings->token_file || settings->imgproxy_key.count == 0 ||
           fv_refuse(request, MHD_HTTP_FORBIDDEN,
                     "With imgproxy-key, a source answers only a signature or a public preset. "
                     "Sign with the key in signing-key-file, or turn on tokens.");
}

/* Without tokens, any page may show a source's images, but as the public client, which has no
 * stored images. A daemon that is open to the network answers them under any name, as a CDN needs.
 * On loopback, an unknown name may be a page's own, which could then read them. */
static bool admit_to_source(FvRequest *request)
{
    const FvSettings *settings = request->service->settings;
    if (!fv_auth_check_unsigned_source(request) ||
        (!settings->allow_anonymous && !check_host(request)))
        return false;
    const char *host = fv_header(request, MHD_HTTP_HEADER_HOST);
    bool is_trusted = is_trusted_page(request);
    if (!is_trusted || (host && !is_our_host(settings, host)))
        request->client = fv_clients_public(request->service->clients);
    bool is_published = settings->allow_anonymous || settings->allowed_host.count > 0;
    request->may_only_show =
        !is_trusted && !is_published && !header_is(request, "Sec-Fetch-Site", "same-site");
    return true;
}

bool fv_auth_check_reading(FvRequest *request, const char *what)
{
    return !request->may_only_show ||
           fv_refuse(request, MHD_HTTP_FORBIDDEN,
                     "A page of another site may show this daemon's images, but not use %s, which "
                     "could tell it their pixels. Add its origin to the setting cors-origin, or "
                     "the daemon's public name to allowed-host.",
                     what);
}

static bool check_token(FvRequest *request)
{
    static const char scheme[] = "Bearer ";
    const char *header = fv_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return fv_refuse(request, MHD_HTTP_UNAUTHORIZED,
                         "This daemon needs a token: send 'Authorization: Bearer TOKEN'.");
    char token[1024];
    snprintf(token, sizeof token, "%s", header + strlen(scheme));
    request->client = fv_clients_find(request->service->clients, fv_trim(token));
    return request->client || fv_refuse(request, MHD_HTTP_UNAUTHORIZED,
                                        "The token is not one of this daemon's. Ask its operator.");
}

static bool fits_key(const FvRequest *request)
{
    const FvSigner *signer = &request->service->signer;
    if (fv_hmac_check(signer, request->signed_target))
        return true;
    /* A proxy may have decoded the path, and encoded it in its own way. */
    char target[8 * FV_KIB];
    if (!fv_percent_encode(target, sizeof target, request->path))
        return false;
    const char *query = strchr(request->signed_target, '?');
    bool fits = strlen(target) + strlen(query) < sizeof target;
    fv_append(target, sizeof target, "%s", query);
    return fits && fv_hmac_check(signer, target);
}

/* What is not a time has passed. */
static int64_t read_expiry(const FvRequest *request)
{
    const char *text = MHD_lookup_connection_value(request->mhd, MHD_GET_ARGUMENT_KIND, "expires");
    char *end;
    int64_t expires = text ? strtoll(text, &end, 10) : 0;
    return text && (expires < 1 || *end) ? 1 : expires;
}

static bool check_signature(FvRequest *request)
{
    FvService *service = request->service;
    if (service->signer.fleet && !fv_fleet_is_reachable(service->signer.fleet, &request->error))
        return false; /* its secret may not be known yet */
    bool is_hmac = request->route->access == FV_FOR_HMAC_URLS_TOO;
    if (is_hmac && fits_key(request)) {
        request->client = fv_clients_public(service->clients);
        request->signed_until = read_expiry(request);
    } else if (!is_hmac && fv_method_reads(request) && service->context.store) {
        request->client = fv_signature_check(&service->signer, service->clients,
                                             request->signed_target, &request->signed_until);
    }
    request->is_signed = request->client != NULL;
    if (!request->is_signed)
        return fv_refuse(request, MHD_HTTP_FORBIDDEN,
                         "The signature does not fit this request. A signed URL is for GET, and "
                         "cannot be changed; /v1/sign makes another.%s",
                         is_hmac ? " It is HMAC-SHA256(the text of signing-key-file, the path and "
                                   "query), in hexadecimal, and comes last."
                                 : "");
    return !request->signed_until || fv_unix_time() <= request->signed_until ||
           fv_refuse(request, MHD_HTTP_FORBIDDEN,
                     "The signed URL has expired; /v1/sign makes another.");
}

static bool find_client(FvRequest *request)
{
    request->client = fv_clients_anonymous(request->service->clients);
    if (!request->client)
        return check_token(request);
    bool is_for_source = request->route->is_public != NULL;
    return is_for_source ? admit_to_source(request) : check_host(request) && check_origin(request);
}

static bool identify(FvRequest *request)
{
    const FvRoute *route = request->route;
    FvClients *clients = request->service->clients;
    request->is_public = route->is_public && route->is_public(request);
    if (request->is_public)
        request->client = fv_clients_public(clients);
    if (request->is_public || fv_failed(&request->error))
        return !fv_failed(&request->error);
    if (request->signed_target && route->access != FV_FOR_CLIENTS)
        return check_signature(request);
    return find_client(request);
}

static bool check_rate(FvRequest *request)
{
    double wait = fv_client_spend(request->client, request->began);
    request->retry_after = (int)ceil(FV_MIN(wait, 86400));
    return wait == 0 || fv_refuse(request, MHD_HTTP_TOO_MANY_REQUESTS,
                                  "This client's rate is %g a second. Slow down.",
                                  (double)request->client->rate);
}

bool fv_auth_admit(FvRequest *request)
{
    return request->route->access == FV_FOR_ALL || (identify(request) && check_rate(request));
}

bool fv_auth_admit_as_client(FvRequest *request)
{
    request->is_public = false;
    return find_client(request) && check_rate(request);
}

bool fv_is_preflight(const FvRequest *request)
{
    return fv_method_is(request, MHD_HTTP_METHOD_OPTIONS) &&
           fv_header(request, MHD_HTTP_HEADER_ORIGIN);
}

void fv_answer_preflight(FvRequest *request)
{
    const char *origin = fv_header(request, MHD_HTTP_HEADER_ORIGIN);
    if (!is_listed_origin(request, origin)) {
        refuse_origin(request, origin);
        return;
    }
    FvReply reply = fv_reply_empty();
    fv_reply_header(reply, "Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE");
    fv_reply_header(reply, "Access-Control-Allow-Headers",
                    fv_header(request, "Access-Control-Request-Headers"));
    fv_reply_header(reply, "Access-Control-Max-Age", "7200");
    fv_reply_send(request, MHD_HTTP_NO_CONTENT, reply);
}

void fv_auth_add_cors_headers(const FvRequest *request, FvReply reply)
{
    if (request->service->settings->cors_origin.count == 0)
        return;
    fv_reply_header(reply, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ORIGIN);
    const char *origin = fv_header(request, MHD_HTTP_HEADER_ORIGIN);
    if (!is_listed_origin(request, origin))
        return;
    fv_reply_header(reply, "Access-Control-Allow-Origin", origin);
    fv_reply_header(reply, "Timing-Allow-Origin", origin);
    fv_reply_header(
        reply, "Access-Control-Expose-Headers",
        "Cache-Status, ETag, Fovea-Backend, Fovea-Report, Location, Retry-After, Server-Timing, "
        "X-Request-Id");
}

bool fv_auth_check_settings(const FvSettings *settings, FvError *error)
{
    for (int i = 0; i < settings->cors_origin.count; i++) {
        const char *origin = settings->cors_origin.items[i];
        if (strcmp(origin, "*") != 0 && (!strstr(origin, "://") || strchr(origin, '*')))
            return fv_fail(error, FV_BAD_REQUEST,
                           "cors-origin takes * or origins such as https://app.example, not '%s'.",
                           origin);
    }
    for (int i = 0; i < settings->allowed_host.count; i++)
        if (strpbrk(settings->allowed_host.items[i], ":/*"))
            return fv_fail(error, FV_BAD_REQUEST,
                           "allowed-host takes whole names with no scheme or port, not '%s'.",
                           settings->allowed_host.items[i]);
    return true;
}
