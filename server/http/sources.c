/* GET /v1/sources/NAME/PATH: steps on a site's original, in a reply that any cache may keep. */
#include "server/http/sources.h"

#include "server/common/text.h"
#include "server/http/auth.h"
#include "server/http/imgproxy.h"
#include "server/http/routes.h"
#include "server/http/run.h"
#include "server/http/single_flight.h"
#include "server/request/options.h"
#include "server/stages/fetches.h"

#include <stdlib.h>
#include <string.h>

/* ---- For every front end ---- */

static void send_result(FvRequest *request)
{
    static const char *const statuses[] = {[FV_CACHE_HIT] = "Fovea; hit",
                                           [FV_CACHE_MISS] = "Fovea; fwd=miss",
                                           [FV_CACHE_COLLAPSED] = "Fovea; fwd=miss; collapsed"};
    const FvResultContent *content = &request->result->content;
    fv_result_cache_count(request->service->results, request->cache_outcome);
    request->etag = content->etag;
    FvReply reply = fv_reply_of(content->body, content->media_type);
    fv_reply_header(reply, "Fovea-Report", *content->report ? content->report : NULL);
    fv_reply_header(reply, "Cache-Status", statuses[request->cache_outcome]);
    if (request->imgproxy)
        fv_imgproxy_add_headers(request, reply, content->media_type);
    if (request->job.spec.negotiated)
        fv_reply_header(reply, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT);
    const FvSettings *settings = request->service->settings;
    bool is_public = request->is_signed || request->is_public || !settings->token_file;
    fv_reply_send_cacheable(request, reply, is_public, (int64_t)settings->max_age);
}

static bool refuse_source(FvRequest *request, const char *name)
{
    return fv_fail(&request->error, FV_NOT_FOUND,
                   "There is no source '%.64s'. The operator names each with the setting source.",
                   name);
}

static bool add_original(FvRequest *request, int part, const FvOrigin *source, const char *path)
{
    return fv_source_check_path(path, &request->error) &&
           fv_fetches_add(&request->job, part, *source, path);
}

/* SOURCE/folder/file, or with colons for the slashes, which end a step in a URL. */
static bool add_named_original(FvRequest *request, int part, const char *text)
{
    char name[2 * FV_MAX_PATH] = "";
    fv_append(name, sizeof name, "%s", text);
    bool has_colons = name[strcspn(name, ":/")] == ':';
    for (char *colon = name; has_colons && (colon = strchr(colon, ':'));)
        *colon = '/';
    char *path = name;
    const FvOrigin *source = fv_sources_find(request->service->sources, strsep(&path, "/"));
    return source ? add_original(request, part, source, path ? path : "")
                  : refuse_source(request, name);
}

static bool add_parts(FvRequest *request)
{
    FvJob *job = &request->job;
    FvStore *store = request->service->context.store;
    if (fv_plan_part_count(job->spec.plan) > FV_MAX_REVISIONS)
        return fv_fail(&request->error, FV_TOO_LARGE,
                       "Steps on a source can use at most %d images.", FV_MAX_REVISIONS);
    for (int i = 1; i < fv_plan_part_count(job->spec.plan); i++) {
        const char *name = fv_plan_part_name(job->spec.plan, i);
        if (*name == '@' && !add_named_original(request, i, name + 1))
            return false;
        if (store && fv_is_id(name) && !fv_fetches_add(job, i, fv_store_origin(store), name))
            return false;
    }
    return true;
}

/* Without CORS, a page still sees whether an image loads, and its size. After these steps, neither
 * depends on the pixels. */
static bool check_only_shows(FvRequest *request)
{
    static const char *const blind[] = {"convert",   "resize",  "crop",     "pad",      "rotate",
                                        "flip",      "flatten", "gray",     "gaussian", "unsharp",
                                        "composite", "text",    "imgproxy", NULL};
    const FvJobSpec *spec = &request->job.spec;
    for (int i = 0; i < fv_plan_step_count(spec->plan); i++)
        if (fv_find_name(blind, fv_plan_op(spec->plan, i)->name) < 0)
            return fv_auth_check_reading(request, fv_plan_op(spec->plan, i)->name);
    return !spec->outputs[0].write.max_bytes || spec->outputs[0].may_exceed_max_bytes ||
           fv_auth_check_reading(request, "max_bytes");
}

void fv_serve_original(FvRequest *request, const FvOrigin *source, const char *path,
                       const char *query, FvDigest recipe)
{
    FvService *service = request->service;
    FvJob *job = &request->job;
    if (request->may_only_show && !check_only_shows(request))
        return;
    if (!add_original(request, 0, source, path) || !fv_fetches_set_query(job, query) ||
        !add_parts(request)) {
        if (fv_failed(&job->error))
            request->error = job->error;
        return;
    }
    FvOutputOptions *options = &job->spec.outputs[0];
    options->is_for_web = true;
    options->write.to_srgb |= !(job->spec.in_query & (1u << FV_OPTION_ICC));
    job->spec.owner = request->client->owner;
    struct {
        FvDigest versions;
        unsigned negotiated[3];
    } rest = {service->versions, {options->form, options->write.format, options->acceptable}};
    fv_digest_add(&recipe, (FvBytes){(const uint8_t *)&rest, sizeof rest});
    FvHex name = fv_fetches_use_cache(job, service->results, recipe, request->cache_buster);
    request->result = fv_fetches_find_result(job);
    if (request->result)
        send_result(request);
    else
        fv_single_flight_run(request, name, send_result);
}

/* ---- Presets ---- */

static const char *value_of(const FvQuery *query, const char *key)
{
    for (int i = 0; i < query->count; i++)
        if (strcmp(query->items[i].key, key) == 0)
            return query->items[i].value;
    return NULL;
}

/* Adds the options of a preset's query that the request's does not give. */
static bool add_options(char *text, FvQuery *query, FvError *error)
{
    FvQuery options = {0};
    bool fits = fv_query_split(text, &options, error);
    for (int i = 0; fits && i < options.count; i++)
        fits =
            value_of(query, options.items[i].key) || fv_query_add(query, options.items[i], error);
    return fits;
}

char *fv_preset_split(const char *preset, FvQuery *query, FvError *error)
{
    char *copy = strdup(preset), *options = copy;
    if (!copy) {
        fv_out_of_memory(error);
        return NULL;
    }
    MHD_http_unescape(strsep(&options, "?"));
    if (options)
        add_options(options, query, error);
    return copy;
}

/* The preset's steps come before the request's own. Either may be NULL. */
static bool read_spec(FvRequest *request, const FvSettings *settings, const char *preset,
                      const char *steps, FvQuery *query)
{
    char *copy = fv_preset_split(preset ? preset : "", query, &request->error), *joined = NULL;
    if (!copy || asprintf(&joined, "%s/%s", copy, steps ? steps : "") < 0) {
        free(copy);
        return fv_out_of_memory(&request->error);
    }
    bool has_steps = joined[strspn(joined, "/")];
    const char *all = has_steps ? joined : "convert";
    for (int i = 0; !has_steps && i < query->count; i++)
        if (fv_find_option(query->items[i]) < 0)
            fv_fail_parameter(&request->error, FV_BAD_REQUEST, query->items[i].key,
                              "'%.40s' is not an option of the query, and there is no step that "
                              "could take it. Name one, as in steps=resize:width=640.",
                              query->items[i].key);
    if (!fv_failed(&request->error) &&
        fv_job_spec_parse(&request->job.spec, all, query,
                          request->mhd ? fv_accept_header(request) : NULL, settings,
                          &request->error))
        fv_digest_add_run(&request->recipe, all, query);
    free(joined);
    free(copy);
    return !fv_failed(&request->error);
}

static bool check_preset(const FvSettings *settings, const char *entry, FvError *error)
{
    char name[FV_MAX_CLIENT_NAME + 2] = "";
    fv_append(name, sizeof name, "%.*s", (int)strcspn(entry, "="), entry);
    const char *preset = fv_entry_find(&settings->preset, name);
    if (!preset || !fv_is_plain_name(name, FV_MAX_CLIENT_NAME) || strchr(name, ':'))
        return fv_fail(error, FV_BAD_REQUEST,
                       "preset takes NAME=STEPS[?QUERY], as in thumb=resize:width=320, not '%s'.",
                       entry);
    if (preset != entry + strlen(name) + 1)
        return fv_fail(error, FV_BAD_REQUEST, "Two presets are named '%s'.", name);
    FvRequest trial = {0};
    read_spec(&trial, settings, preset, NULL, &(FvQuery){0});
    fv_job_clear(&trial.job);
    return !fv_failed(&trial.error) ||
           fv_fail(error, FV_BAD_REQUEST, "In the preset '%s': %s", name, trial.error.detail);
}

bool fv_presets_check(const FvSettings *settings, FvError *error)
{
    for (int i = 0; i < settings->preset.count; i++)
        if (!check_preset(settings, settings->preset.items[i], error))
            return false;
    for (int i = 0; i < settings->public_preset.count; i++)
        if (!fv_entry_find(&settings->preset, settings->public_preset.items[i]))
            return fv_fail(error, FV_BAD_REQUEST, "public-preset names '%s', which is no preset.",
                           settings->public_preset.items[i]);
    return true;
}

/* ---- The route ---- */

bool fv_asks_for_public_preset(FvRequest *request)
{
    const FvSettings *settings = request->service->settings;
    FvQuery query;
    if (settings->public_preset.count == 0 || request->signed_target ||
        !fv_query_read(request, &query))
        return false;
    const char *preset = value_of(&query, "preset");
    bool is_listed = false;
    for (int i = 0; preset && i < settings->public_preset.count; i++)
        is_listed |= strcmp(settings->public_preset.items[i], preset) == 0;
    for (int i = 0; is_listed && i < query.count; i++) {
        const char *key = query.items[i].key;
        if (fv_find_name((const char *[]){"preset", "format", "v", NULL}, key) >= 0)
            continue;
        if (settings->token_file && !fv_header(request, MHD_HTTP_HEADER_AUTHORIZATION))
            fv_refuse(request, MHD_HTTP_UNAUTHORIZED,
                      "Beside a public preset, only format and v are taken. '%.40s' needs a token "
                      "or a signature.",
                      key);
        return false;
    }
    return is_listed;
}

/* Removes a key from the query, and gives its value or NULL. */
static const char *take(FvQuery *query, const char *key, FvError *error)
{
    const char *value = NULL;
    int kept = 0;
    for (int i = 0; i < query->count; i++) {
        if (strcasecmp(query->items[i].key, key) != 0)
            query->items[kept++] = query->items[i];
        else if (value)
            fv_fail_parameter(error, FV_BAD_REQUEST, key, "The query gives '%s' twice.", key);
        else
            value = query->items[i].value;
    }
    query->count = kept;
    return value;
}

const FvOrigin *fv_read_source_url(FvRequest *request, const char *rest, FvQuery *query)
{
    const FvSettings *settings = request->service->settings;
    FvError *error = &request->error;
    char name[FV_MAX_CLIENT_NAME + 2] = "";
    fv_append(name, sizeof name, "%.*s", (int)strcspn(rest, "/"), rest);
    const FvOrigin *source = fv_sources_find(request->service->sources, name);
    if (!source)
        refuse_source(request, name);
    request->cache_buster = take(query, "v", error);
    const char *steps = take(query, "steps", error), *preset_name = take(query, "preset", error);
    const char *preset = preset_name ? fv_entry_find(&settings->preset, preset_name) : NULL;
    if (preset_name && !preset)
        fv_fail_parameter(error, FV_BAD_REQUEST, "preset",
                          "There is no preset '%.64s'. The operator names each with the setting "
                          "preset.",
                          preset_name);
    return !fv_failed(error) && read_spec(request, settings, preset, steps, query) ? source : NULL;
}

/* Whether the request's format asks for the image of a preset that by itself gives only findings.
 * For `placeholder`, that would be the original at full size. */
static bool uncovers_image(FvRequest *request, const char *preset_name)
{
    const FvJobSpec *spec = &request->job.spec;
    if (spec->outputs[0].form != FV_REPLY_FILE)
        return false;
    FvLineage lineage = fv_plan_lineage(spec->plan, 0);
    bool measures = lineage.length > 0 && fv_plan_op(spec->plan, fv_last_step(&lineage))->measures;
    FvQuery own = {0};
    char *steps = fv_preset_split(fv_entry_find(&request->service->settings->preset, preset_name),
                                  &own, &request->error);
    const char *format = value_of(&own, "format");
    bool gives_findings =
        format ? strcasecmp(format, "json") == 0 || (measures && strcasecmp(format, "csv") == 0)
               : measures;
    free(steps);
    return gives_findings || fv_failed(&request->error);
}

void fv_answer_source(FvRequest *request)
{
    FvQuery query;
    if (!fv_query_read(request, &query))
        return;
    const char *preset_name = value_of(&query, "preset");
    const FvOrigin *source = fv_read_source_url(request, request->rest, &query);
    if (!source || (request->is_public && uncovers_image(request, preset_name) &&
                    (fv_failed(&request->error) || !fv_auth_admit_as_client(request))))
        return;
    const char *path = strchrnul(request->rest, '/');
    fv_serve_original(request, source, path + (*path == '/'), "", request->recipe);
}
