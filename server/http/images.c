/* /v1/images: upload once, and run steps with plain GETs. */
#include "server/http/conditional.h"
#include "server/http/routes.h"
#include "server/http/run.h"
#include "server/http/stored.h"

enum { BROWSER_CACHE_SECONDS = 3600 };

/* ---- Storing ---- */

/* A file is decoded before it is stored, so that what is stored opens. */
void fv_check_new_image(FvRequest *request)
{
    FvJobSpec *spec = &request->job.spec;
    if (!fv_needs_store(request) || !fv_run_check_room(request) ||
        !fv_job_spec_parse(spec, "convert", &(FvQuery){0}, NULL, request->service->settings,
                           &request->error))
        return;
    spec->read.page = 0;
    spec->read.guesses_axes = true;
    spec->read.table = FV_TABLE_ANY_COLUMN;
    spec->outputs[0].form = FV_REPLY_NOTHING;
}

static void add_image(FvRequest *request)
{
    const FvJob *job = &request->job;
    FvImage shape = job->header.shape;
    request->item = (FvItem){
        .key = {FV_ITEM_IMAGE, request->client->owner, fv_sha256_hex(job->file)},
        .about = json_pack("{si si si si ss ss}", "width", shape.width, "height", shape.height,
                           "channels", shape.channels, "pages", job->header.page_count, "format",
                           fv_format_name(job->header.format), "media_type",
                           fv_format_media_type(job->header.format)),
    };
    fv_store_add(request->service->context.store, &request->item, job->file, &request->error);
}

static void send_receipt(FvRequest *request)
{
    const FvItem *item = &request->item;
    json_t *receipt = json_pack("{ss sI sI}", "id", item->key.id.text, "bytes",
                                (json_int_t)item->size, "expires", (json_int_t)item->expires);
    if (request->job.header.warning)
        fv_json_set(&receipt, "warning", json_string(request->job.header.warning));
    if (json_object_update(receipt, item->about) != 0) {
        json_decref(receipt);
        return;
    }
    FvReply reply = fv_reply_of_json(receipt);
    fv_reply_locate(reply, item);
    fv_reply_send(request, MHD_HTTP_CREATED, reply);
}

static void store_checked_image(FvRequest *request)
{
    if (fv_run_succeeded(request))
        fv_run_on_io_pool(request, add_image, send_receipt);
}

void fv_answer_new_image(FvRequest *request)
{
    fv_run_submit(request, store_checked_image);
}

/* ---- Replies that a browser may keep ---- */

static void send_cacheable(FvRequest *request, FvReply reply)
{
    fv_reply_send_cacheable(request, reply, request->is_signed, BROWSER_CACHE_SECONDS);
}

/* For a request whose conditions are known to give 304 or 412, once its image is found. */
static void send_headers_only(FvRequest *request)
{
    bool is_result = request->job.spec.plan != NULL;
    FvReply reply = fv_reply_without_body(is_result ? request->result_size : request->item.size);
    if (request->job.spec.negotiated)
        fv_reply_header(reply, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT);
    send_cacheable(request, reply);
}

/* ---- The file itself ---- */

static void send_file(FvRequest *request)
{
    const char *media_type = json_string_value(json_object_get(request->item.about, "media_type"));
    send_cacheable(request, fv_reply_of_item(request, media_type));
}

static void remove_image(FvRequest *request)
{
    if (fv_precondition_status(request) == 0) {
        fv_store_remove(request->service->context.store, request->item.key, &request->error);
    } else {
        fv_find_item(request); /* a 404 comes first */
        fv_preconditions_hold(request);
    }
    request->etag = (FvHex){0};
}

void fv_answer_image(FvRequest *request)
{
    FvQuery query;
    if (!fv_name_item(request, FV_ITEM_IMAGE) || !fv_query_read(request, &query))
        return;
    request->etag = request->item.key.id;
    if (query.count > 0)
        fv_fail(&request->error, FV_BAD_REQUEST,
                "This URL gives the file as it was stored, and takes no query. To change it, add a "
                "step, as in /convert?format=jpeg.");
    else if (fv_method_is(request, MHD_HTTP_METHOD_DELETE))
        fv_run_on_io_pool(request, remove_image, fv_send_no_content);
    else if (fv_precondition_status(request))
        fv_run_on_io_pool(request, fv_find_item, send_headers_only);
    else
        fv_run_on_io_pool(request, fv_open_item, send_file);
}

/* ---- Steps on it ---- */

/* Ids come from content, so the URL and the program decide every byte of the result. */
static FvDigest recipe_of(FvRequest *request)
{
    FvOutputOptions options = request->job.spec.outputs[0];
    unsigned negotiated[] = {options.form, options.write.format, options.acceptable};
    FvQuery query;
    fv_query_read(request, &query);
    FvDigest digest = request->service->versions;
    fv_digest_add_run(&digest, request->rest, &query);
    fv_digest_add(&digest, (FvBytes){(const uint8_t *)negotiated, sizeof negotiated});
    return digest;
}

static void send_result(FvRequest *request)
{
    request->etag = fv_etag_of_result(request->recipe, request->job.reply.size);
    if (fv_run_succeeded(request))
        send_cacheable(request, fv_run_reply(request));
}

void fv_answer_image_steps(FvRequest *request)
{
    if (!fv_name_item(request, FV_ITEM_IMAGE) ||
        !fv_run_read_spec(request, request->rest + FV_HEX_LENGTH + 1))
        return;
    request->job.spec.stored = request->item.key.id;
    request->recipe = recipe_of(request);
    fv_etag_recognize(request, request->recipe, &request->result_size);
    int conditional = fv_precondition_status(request);
    if (conditional == MHD_HTTP_PRECONDITION_FAILED || (conditional && request->etag.text[0]))
        fv_run_on_io_pool(request, fv_find_item, send_headers_only);
    else if (fv_run_check_room(request))
        fv_run_submit(request, send_result);
}
