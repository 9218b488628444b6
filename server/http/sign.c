/* POST /v1/sign: the URL of a stored image or of a source, in a form that needs no token. The
 * stored images that it names are kept until it expires. */
#include "core/clock.h"
#include "server/http/auth.h"
#include "server/http/body.h"
#include "server/http/routes.h"
#include "server/http/sources.h"
#include "server/http/stored.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "/v1/images/"
#define LONGEST_BODY (16 * FV_KIB)
enum { DEFAULT_SECONDS = 3600, LONGEST_SECONDS = 366 * 86400 };

void fv_check_sign(FvRequest *request)
{
    fv_needs_store(request);
}

/* A browser would encode the rest on the way, which would break the signature. */
static bool travels_unchanged(const char *target)
{
    while (isalnum((unsigned char)*target) || (*target && strchr("/:,=?&%+-_.~", *target)))
        target++;
    return !*target;
}

/* Refuses now what a GET would, since nobody sees the error of an <img>. `rest` follows PREFIX. */
static bool check_rest(FvRequest *request, char *rest)
{
    char *steps = strsep(&rest, "?");
    MHD_http_unescape(steps);
    const char *id = strsep(&steps, "/");
    FvQuery query = {0};
    if (!fv_is_id(id))
        return fv_fail_parameter(&request->error, FV_BAD_REQUEST, "url",
                                 "'%.64s' is not an id, which has %d hexadecimal digits.", id,
                                 FV_HEX_LENGTH);
    request->item.key = (FvItemKey){.kind = FV_ITEM_IMAGE, .owner = request->client->owner};
    memcpy(request->item.key.id.text, id, FV_HEX_LENGTH);
    if (rest && !fv_query_split(rest, &query, &request->error))
        return false;
    if (steps && *steps)
        return fv_job_spec_parse(&request->job.spec, steps, &query, NULL,
                                 request->service->settings, &request->error);
    return query.count == 0 ||
           fv_fail_parameter(&request->error, FV_BAD_REQUEST, "url",
                             "A URL with a query needs a step, as in /convert?format=jpeg.");
}

static bool check_source(FvRequest *request, char *rest)
{
    char *path = strsep(&rest, "?");
    MHD_http_unescape(path);
    FvQuery query = {0};
    const char *slash = strchr(path, '/');
    return fv_auth_check_unsigned_source(request) &&
           (!rest || fv_query_split(rest, &query, &request->error)) &&
           fv_read_source_url(request, path, &query) &&
           fv_source_check_path(slash ? slash + 1 : "", &request->error);
}

static bool check_target(FvRequest *request, const char *target, bool is_source)
{
    char *rest = strdup(target + strlen(is_source ? FV_SOURCES_PREFIX : PREFIX));
    bool is_good = rest && (is_source ? check_source : check_rest)(request, rest);
    free(rest);
    return is_good;
}

/* Ids come from content, so a URL can be signed before its image is stored. */
static void keep_image(FvRequest *request, const char *id)
{
    FvItemKey key = request->item.key;
    memcpy(key.id.text, id, FV_HEX_LENGTH);
    FvError error = {0};
    double seconds = (double)(request->item.expires - fv_unix_time());
    fv_store_keep(request->service->context.store, key, seconds, &error);
    if (error.status == FV_NOT_FOUND)
        fv_json_set(&request->item.about, "warning",
                    json_sprintf("There is no stored image %s. Store it and sign again, so that it "
                                 "is kept as long as the URL.",
                                 id));
    else
        request->error = error;
}

static void keep_images(FvRequest *request)
{
    const FvPlan *plan = request->job.spec.plan;
    keep_image(request, request->item.key.id.text);
    for (int i = 1; plan && i < fv_plan_part_count(plan) && !fv_failed(&request->error); i++)
        if (fv_is_id(fv_plan_part_name(plan, i)))
            keep_image(request, fv_plan_part_name(plan, i));
}

static void send_url(FvRequest *request)
{
    fv_reply_json(request, json_incref(request->item.about));
}

/* The reply waits in the request's item while the store is asked. */
static void sign(FvRequest *request, const char *url, double seconds)
{
    const char *host = strstr(url, "://"), *target = host ? strchrnul(host + 3, '/') : url;
    bool is_source = strncmp(target, FV_SOURCES_PREFIX, strlen(FV_SOURCES_PREFIX)) == 0;
    if ((!is_source && strncmp(target, PREFIX, strlen(PREFIX)) != 0) ||
        !travels_unchanged(target) || fv_is_signed(target)) {
        fv_fail_parameter(&request->error, FV_BAD_REQUEST, "url",
                          "url must begin with " PREFIX " or " FV_SOURCES_PREFIX
                          ", be percent-encoded, and have no signature yet.");
        return;
    }
    if (seconds < 1 || seconds > LONGEST_SECONDS) {
        fv_fail_parameter(&request->error, FV_BAD_REQUEST, "expires_in",
                          "expires_in must be from 1 to %d seconds.", LONGEST_SECONDS);
        return;
    }
    if (!check_target(request, target, is_source))
        return;
    json_int_t expires = fv_unix_time() + (json_int_t)seconds;
    char *signed_target =
        fv_sign(&request->service->signer, is_source ? NULL : request->client, target, expires);
    if (signed_target)
        request->item.about = json_pack("{ss%+ sI}", "url", url, (size_t)(target - url),
                                        signed_target, "expires", expires);
    free(signed_target);
    request->item.expires = expires;
    if (request->item.about && is_source)
        send_url(request);
    else if (request->item.about)
        fv_run_on_io_pool(request, keep_images, send_url);
}

void fv_answer_sign(FvRequest *request)
{
    FvBytes body = fv_body(request);
    json_error_t reason = {.text = "it is too long"};
    json_t *arguments = body.size > LONGEST_BODY ? NULL
                                                 : json_loadb((const char *)body.data, body.size,
                                                              JSON_REJECT_DUPLICATES, &reason);
    const char *url;
    double seconds = DEFAULT_SECONDS;
    if (arguments && json_unpack_ex(arguments, &reason, JSON_STRICT, "{ss s?F}", "url", &url,
                                    "expires_in", &seconds) == 0)
        sign(request, url, seconds);
    else
        fv_fail(&request->error, FV_BAD_REQUEST,
                "Send JSON such as {\"url\": \"" PREFIX
                "ID/resize:width=200\", \"expires_in\": 600}. "
                "In this body: %s.",
                reason.text);
    json_decref(arguments);
}
