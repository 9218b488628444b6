#include "server/http/imgproxy.h"

#include "core/clock.h"
#include "server/common/text.h"
#include "server/http/auth.h"
#include "server/http/routes.h"
#include "server/http/sources.h"
#include "server/request/imgproxy.h"

#include <ctype.h>
#include <nettle/base16.h>
#include <nettle/base64.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SECRET = 512, LONGEST_URL = 4 * FV_MAX_PATH };

struct FvImgproxyUrl {
    FvImgproxyOptions options;
    char path[]; /* from the signature on, not decoded, with room for the slashes of `repair` */
};

FvImgproxyUrl *fv_imgproxy_url_copy(const FvSettings *settings, const char *target)
{
    const char *prefix = settings->imgproxy_prefix;
    if (!prefix || fv_starts_with(target, "/v1/"))
        return NULL;
    size_t length = strlen(prefix);
    length -= prefix[length - 1] == '/';
    if (strncmp(target, prefix, length) != 0 || target[length] != '/')
        return NULL;
    target += length + 1;
    length = strcspn(target, "?");
    FvImgproxyUrl *url = memchr(target, '/', length) ? calloc(1, sizeof *url + length + 3) : NULL;
    if (url)
        snprintf(url->path, length + 1, "%s", target);
    return url;
}

/* ---- The signature ---- */

/* The number of bytes, or 0 for what is not hexadecimal. */
static size_t decode_secret(const char *hex, uint8_t bytes[LONGEST_SECRET])
{
    struct base16_decode_ctx decoder;
    base16_decode_init(&decoder);
    size_t size = 0;
    bool is_hex = strlen(hex) / 2 < LONGEST_SECRET &&
                  base16_decode_update(&decoder, &size, bytes, strlen(hex), hex) &&
                  base16_decode_final(&decoder);
    return is_hex ? size : 0;
}

static bool fits_a_key(const FvSettings *settings, const char *path)
{
    const char *rest = strchr(path, '/');
    size_t size = settings->imgproxy_signature_size, digits = (size * 4 + 2) / 3;
    size_t given = strcspn(path, "=/");
    if (given != digits || path + given + strspn(path + given, "=") != rest)
        return false;
    for (int i = 0; i < settings->imgproxy_key.count; i++) {
        uint8_t bytes[LONGEST_SECRET];
        struct hmac_sha256_ctx hmac;
        hmac_sha256_set_key(&hmac, decode_secret(settings->imgproxy_key.items[i], bytes), bytes);
        hmac_sha256_update(&hmac, decode_secret(settings->imgproxy_salt.items[i], bytes), bytes);
        hmac_sha256_update(&hmac, strlen(rest), (const uint8_t *)rest);
        hmac_sha256_digest(&hmac, size, bytes);
        char expected[2 * SHA256_DIGEST_SIZE];
        struct base64_encode_ctx encoder;
        base64url_encode_init(&encoder);
        base64_encode_final(&encoder,
                            expected + base64_encode_update(&encoder, expected, size, bytes));
        if (memeql_sec(expected, path, digits))
            return true;
    }
    return false;
}

/* Undoes what proxies do to a path: they encode the options' colons, and merge a URL's slashes. */
static void repair(char *path)
{
    char *plain = strstr(path, "/plain/");
    bool has_colons = memchr(path, ':', plain ? (size_t)(plain - path) : strlen(path));
    for (char *at = path; !has_colons && (at = strcasestr(at, "%3A")) && !(plain && at > plain);) {
        *at = ':';
        memmove(at + 1, at + 3, strlen(at + 3) + 1);
        plain = plain ? plain - 2 : NULL;
    }
    char *scheme = plain ? plain + strlen("/plain/") : "", *colon = scheme + strcspn(scheme, ":/");
    if (!fv_starts_with(colon, ":/") || colon[2] == '/')
        return;
    size_t lost = fv_starts_with(scheme, "local:") || fv_starts_with(scheme, "file:") ? 2 : 1;
    memmove(colon + 1 + lost, colon + 1, strlen(colon + 1) + 1);
    memset(colon + 1, '/', lost);
}

bool fv_has_imgproxy_signature(FvRequest *request)
{
    const FvSettings *settings = request->service->settings;
    char *path = request->imgproxy->path;
    if (fits_a_key(settings, path))
        return true;
    repair(path);
    return settings->imgproxy_key.count > 0 &&
           (fits_a_key(settings, path) ||
            fv_refuse(request, MHD_HTTP_FORBIDDEN,
                      "The signature does not fit this URL. It is the base64url of "
                      "HMAC-SHA256(imgproxy-key, imgproxy-salt + the path after the signature)."));
}

/* ---- The source ---- */

/* Gives the URL of the original, and takes the extension after it. */
static bool decode_source(FvRequest *request, char *text, char url[LONGEST_URL])
{
    bool is_plain = fv_starts_with(text, "plain/");
    if (fv_starts_with(text, "enc/"))
        return fv_fail(&request->error, FV_BAD_REQUEST,
                       "Fovea does not have imgproxy's encrypted sources (enc). Give the source "
                       "after plain/, or in base64url.");
    char *extension = text + (is_plain ? strlen("plain/") : 0);
    char *source = strsep(&extension, is_plain ? "@" : "."), *end = source;
    for (const char *at = source; *at; at++)
        if (is_plain || *at != '/')
            *end++ = *at;
    *end = '\0';
    if (!*source || !(is_plain ? fv_percent_decode(url, LONGEST_URL, source, strlen(source))
                               : fv_base64url_decode_text(url, LONGEST_URL, source)))
        return fv_fail(&request->error, FV_BAD_REQUEST,
                       "After the options comes the source: plain/ and its percent-encoded URL, or "
                       "its URL in base64url.");
    return fv_imgproxy_set_format(&request->imgproxy->options, extension ? extension : "",
                                  &request->error);
}

/* It goes into the request to the origin as it stands, since it may hold that server's signature.
 */
static bool copy_query(const char *url, char query[LONGEST_URL], FvError *error)
{
    const char *start = url + strcspn(url, "?#");
    snprintf(query, LONGEST_URL, "%.*s", (int)strcspn(start, "#"), start);
    for (const char *at = query; *at; at++)
        if (!isascii(*at) || !isgraph(*at))
            return fv_fail(error, FV_BAD_REQUEST,
                           "The query of the original's URL must be percent-encoded. After plain/, "
                           "the whole URL is then encoded once more.");
    return true;
}

/* Only an http(s) URL is percent-encoded. The others name their files as they are. */
static const FvOrigin *find_original(FvRequest *request, const char *given, char path[FV_MAX_PATH],
                                     char origin_query[LONGEST_URL])
{
    const FvSources *sources = request->service->sources;
    const char *base = request->service->settings->imgproxy_base_url;
    char url[2 * LONGEST_URL] = "", encoded[2 * LONGEST_URL] = "";
    fv_append(url, sizeof url, "%s%s", base && !fv_starts_with(given, base) ? base : "", given);
    bool is_http = strncasecmp(url, "http", strlen("http")) == 0;
    char *query = strchr(url, '?'), *after_scheme = strstr(url, "://");
    if (is_http && !copy_query(url, origin_query, &request->error))
        return NULL;
    if (query && query[1] && fv_starts_with(url, "s3://")) {
        fv_percent_encode(encoded, FV_MAX_PATH, query + 1);
        fv_append(origin_query, LONGEST_URL, "?versionId=%s", encoded);
    }
    if (query)
        *query = '\0';
    const FvOrigin *source = NULL;
    if (fv_starts_with(url, "local://")) {
        const char *file = after_scheme + strspn(after_scheme, ":/");
        if (snprintf(path, FV_MAX_PATH, "%s", file) < FV_MAX_PATH)
            source = fv_sources_find(sources, "local");
    } else if (is_http) {
        source = fv_sources_resolve(sources, url, path);
    } else if (after_scheme && (!query || after_scheme < query)) {
        size_t length = after_scheme + 1 - url;
        memcpy(encoded, url, length);
        if (fv_percent_encode(encoded + length, sizeof encoded - length, url + length))
            source = fv_sources_resolve(sources, encoded, path);
    }
    if (!source)
        fv_fail(&request->error, FV_NOT_FOUND,
                "The original's URL is under no source. The operator names each with the setting "
                "source; local:/// means the one named local.");
    return source;
}

/* ---- The route ---- */

/* The steps of Fovea's own presets come first. Of their options, the last preset's hold. */
static bool read_spec(FvRequest *request, const FvImgproxyOptions *options)
{
    const FvSettings *settings = request->service->settings;
    FvError *error = &request->error;
    char *copies[FV_MAX_OWN_PRESETS] = {0};
    FvQuery query = {0};
    FvMemstream steps = {0};
    for (int i = options->own_preset_count; i-- > 0 && !fv_failed(error);) {
        fv_digest_add_text(&request->recipe, options->own_presets[i]);
        copies[i] = fv_preset_split(options->own_presets[i], &query, error);
    }
    if (fv_memstream_open(&steps))
        for (int i = 0; i < options->own_preset_count && !fv_failed(error); i++)
            fprintf(steps.out, "%s/", copies[i]);
    char *text = fv_memstream_close(&steps, true);
    if (!text)
        fv_out_of_memory(error);
    FvJobSpec *spec = &request->job.spec;
    if (!fv_failed(error) &&
        fv_job_spec_parse(spec, "", &query, fv_accept_header(request), settings, error))
        fv_imgproxy_settle(spec, options, text, settings, error);
    free(text);
    for (int i = 0; i < options->own_preset_count; i++)
        free(copies[i]);
    fv_digest_add(&request->recipe,
                  (FvBytes){(const uint8_t *)&options->image, sizeof options->image});
    return !fv_failed(error);
}

/* The original's, without its extension. */
static void name_after(FvImgproxyOptions *options, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    size_t length = dot ? (size_t)(dot - name) : strlen(name);
    if (length > FV_MAX_FILENAME)
        for (length = FV_MAX_FILENAME; length > 0 && (name[length] & 0xC0) == 0x80;)
            length--; /* not within a UTF-8 character */
    fv_append(options->filename, sizeof options->filename, "%.*s", (int)length, name);
}

void fv_answer_imgproxy(FvRequest *request)
{
    const FvSettings *settings = request->service->settings;
    FvImgproxyOptions *options = &request->imgproxy->options;
    char *text = strchr(request->imgproxy->path, '/'), url[LONGEST_URL], path[FV_MAX_PATH];
    if (!fv_imgproxy_begin(options, settings, &request->error) ||
        !(text = fv_imgproxy_read(options, text, settings, &request->error)) ||
        !decode_source(request, text, url))
        return;
    request->signed_until = (int64_t)options->expires;
    if (request->signed_until && request->signed_until < fv_unix_time()) {
        fv_fail(&request->error, FV_NOT_FOUND, "The URL has expired.");
        return;
    }
    char query[LONGEST_URL] = "";
    const FvOrigin *source = find_original(request, url, path, query);
    if (!source)
        return;
    fv_append_escaped(request->log_path, sizeof request->log_path, path);
    if ((options->image.step.trims && !fv_auth_check_reading(request, "trim")) ||
        !read_spec(request, options))
        return;
    if (!*options->filename)
        name_after(options, path);
    request->cache_buster = *options->cache_buster.text ? options->cache_buster.text : NULL;
    fv_serve_original(request, source, path, query, request->recipe);
}

/* The name is the user's text, so the plain form keeps only harmless ASCII (RFC 6266). */
void fv_imgproxy_add_headers(const FvRequest *request, FvReply reply, const char *media_type)
{
    const FvImgproxyOptions *options = &request->imgproxy->options;
    const char *extension =
        strcmp(media_type, "image/jpeg") == 0 ? "jpg" : strchr(media_type, '/') + 1;
    char plain[sizeof options->filename] = "", encoded[4 * FV_MAX_FILENAME];
    bool is_changed = false;
    for (size_t i = 0; options->filename[i]; i++) {
        char letter = options->filename[i];
        bool is_kept = isascii(letter) && isprint(letter) && !strchr("\"\\/%", letter);
        plain[i] = (char)(is_kept ? letter : '_');
        is_changed |= !isascii(letter) || letter == '%';
    }
    char header[6 * FV_MAX_FILENAME] = "";
    fv_append(header, sizeof header, "%s; filename=\"%s.%s\"",
              options->is_attachment ? "attachment" : "inline", plain, extension);
    if (is_changed && !strchr(options->filename, '/') &&
        fv_percent_encode(encoded, sizeof encoded, options->filename))
        fv_append(header, sizeof header, "; filename*=UTF-8''%s.%s", encoded, extension);
    fv_reply_header(reply, MHD_HTTP_HEADER_CONTENT_DISPOSITION, header);
}

/* ---- Settings ---- */

static bool check_keys(const FvSettings *settings, FvError *error)
{
    const FvWords *keys = &settings->imgproxy_key, *salts = &settings->imgproxy_salt;
    uint8_t bytes[LONGEST_SECRET];
    if (keys->count != salts->count)
        return fv_fail(error, FV_BAD_REQUEST, "Give one imgproxy-salt for each imgproxy-key.");
    for (int i = 0; i < keys->count; i++)
        if (!decode_secret(keys->items[i], bytes) || !decode_secret(salts->items[i], bytes))
            return fv_fail(error, FV_BAD_REQUEST,
                           "imgproxy-key and imgproxy-salt take an even number of hexadecimal "
                           "digits, as from `openssl rand -hex 32`.");
    if (keys->count > 0 && !settings->imgproxy_prefix)
        return fv_fail(error, FV_BAD_REQUEST,
                       "imgproxy-key needs imgproxy-prefix, such as / or /imgproxy.");
    return keys->count > 0 || !settings->imgproxy_prefix || !settings->token_file ||
           fv_fail(error, FV_BAD_REQUEST,
                   "With tokens on, imgproxy-prefix needs imgproxy-key and imgproxy-salt.");
}

static bool check_preset(const FvSettings *settings, const char *entry, FvError *error)
{
    FvImgproxyOptions options;
    FvError found = {0};
    const char *sign = strchr(entry, '=');
    if (!sign || sign == entry)
        return fv_fail(error, FV_BAD_REQUEST,
                       "imgproxy-preset takes NAME=OPTIONS, as in thumb=rs:fill:96:96/q:70, not "
                       "'%s'.",
                       entry);
    return (fv_imgproxy_begin(&options, settings, &found) &&
            fv_imgproxy_read_preset(&options, sign + 1, settings, &found)) ||
           fv_fail(error, FV_BAD_REQUEST, "In imgproxy-preset: %s", found.detail);
}

bool fv_imgproxy_check_settings(const FvSettings *settings, FvError *error)
{
    const char *prefix = settings->imgproxy_prefix, *watermark = settings->imgproxy_watermark;
    char folder[256] = "";
    fv_append(folder, sizeof folder, "%s/", prefix ? prefix : "");
    if (*folder != '/' || strpbrk(folder, "?#% ") || fv_starts_with(folder, "/v1/") ||
        fv_starts_with(folder, "/playground/"))
        return fv_fail(error, FV_BAD_REQUEST,
                       "imgproxy-prefix takes a path that Fovea does not use, such as / or "
                       "/imgproxy, not '%s'.",
                       prefix);
    char source[64] = "";
    fv_append(source, sizeof source, "%.*s", watermark ? (int)strcspn(watermark, "/") : 0,
              watermark ? watermark : "");
    if (watermark && !(strchr(watermark, '/') && fv_entry_find(&settings->source, source)))
        return fv_fail(error, FV_BAD_REQUEST,
                       "imgproxy-watermark takes a source's name and a file in it, as in "
                       "local/logo.png, not '%s'.",
                       watermark);
    for (int i = 0; i < settings->imgproxy_preset.count; i++)
        if (!check_preset(settings, settings->imgproxy_preset.items[i], error))
            return false;
    return check_keys(settings, error);
}
