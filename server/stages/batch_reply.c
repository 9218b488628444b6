#include "server/stages/batch_reply.h"

#include "server/common/json.h"
#include "server/common/text.h"
#include "server/request/accept.h"

#include <string.h>

static bool is_array(const FvBatchReply *reply)
{
    return reply->form == FV_UNBUNDLED;
}

bool fv_batch_reply_open(FvBatchReply *reply, FvJob *job, const FvBatchBody *body)
{
    const FvJobSpec *spec = &job->spec;
    bool gives_arrays = spec->bundle == FV_UNBUNDLED && spec->outputs[0].form == FV_REPLY_FILE &&
                        spec->outputs[0].write.format == FV_FORMAT_NPY;
    if (reply->form == FV_UNBUNDLED && !gives_arrays)
        reply->form = fv_accept_bundle(spec->accept);
    if (reply->errors == FV_ERRORS_BY_FORMAT)
        reply->errors = is_array(reply) ? FV_ERRORS_FAIL : FV_ERRORS_SKIP;
    reply->body = body;
    reply->tensor.file.pool = reply->bundle.bytes.pool = body->reader.pool;
    return is_array(reply) ||
           (reply->files = fv_item_files_create(body->count, body->reader.pool)) ||
           fv_out_of_memory(&job->error);
}

/* An array's size is known. For files the sum is far too high, since it counts on no compression.
 */
size_t fv_batch_reply_book(FvBatchReply *reply, size_t planned_bytes)
{
    if (!is_array(reply))
        return 2 * FV_MIN(planned_bytes, reply->room);
    reply->planned = planned_bytes;
    reply->room = FV_MAX(reply->room, planned_bytes);
    return planned_bytes;
}

static FvError blamed(const FvBatchReply *reply, FvError error, int index)
{
    const char *name = reply->body->files[index].name;
    error.item_number = index + 1;
    if (*name)
        fv_blame_location(&error, "In item %d, '%s'", index,
                          name + strlen(name) - FV_MIN(strlen(name), 60));
    else
        fv_blame_location(&error, "In item %d", index);
    return error;
}

bool fv_batch_reply_tolerates(const FvBatchReply *reply, FvJob *job, const FvJob *item, int index)
{
    FvStatus status = item->error.status;
    bool is_items_fault = status == FV_BAD_REQUEST || status == FV_TOO_LARGE ||
                          status == FV_UNSUPPORTED || status == FV_UNUSABLE;
    if (status == FV_OK || (is_items_fault && reply->errors == FV_ERRORS_SKIP))
        return true;
    if (!fv_failed(&job->error) || status == FV_DEVICE_LOST)
        job->error = is_items_fault ? blamed(reply, item->error, index) : item->error;
    return false;
}

static bool refuse_size(const FvBatchReply *reply, FvJob *job)
{
    return fv_fail(&job->error, FV_TOO_LARGE,
                   "The results come to more than the %s that a batch has for them. Send fewer "
                   "files at once, or raise the setting 'memory'.",
                   fv_size_text(reply->room).text);
}

/* An array has one report, so it takes the first warning, and its items must share their scale. */
static bool take_notes(FvBatchReply *reply, FvJob *job, const FvJob *item, int index)
{
    bool has_notes =
        item->report && (strstr(item->report, "\"scale\"") || strstr(item->report, "\"warning\""));
    json_t *report = has_notes ? json_loads(item->report, 0, NULL) : NULL;
    FvScaling own = {json_number_value(json_object_get(report, "scale")),
                     json_number_value(json_object_get(report, "offset"))};
    const char *warning = json_string_value(json_object_get(report, "warning"));
    if (warning && !*reply->warning)
        fv_append(reply->warning, sizeof reply->warning, "In item %d: %s", index, warning);
    json_decref(report);
    if (index == reply->failures) /* the first that succeeds */
        reply->scaling = own;
    return (own.scale == reply->scaling.scale && own.offset == reply->scaling.offset) ||
           fv_fail_parameter(
               &job->error, FV_UNUSABLE, "depth",
               "Item %d needs another scale than those before it to fit into "
               "integers. Leave depth out for floats, or end with clamp or normalize.",
               index);
}

static bool add_arrays(FvBatchReply *reply, FvJob *job, const FvJob *items, int count)
{
    FvBytes arrays[FV_MAX_BRANCHES];
    size_t size = reply->tensor.file.size;
    for (int i = 0; i < count; i++) {
        arrays[i] = fv_failed(&items[i].error) ? (FvBytes){0} : items[i].reply;
        size += arrays[i].size - FV_MIN(arrays[i].size, FV_NPY_HEADER_BYTES);
    }
    if (size > reply->room)
        return refuse_size(reply, job);
    return fv_buffer_reserve(&reply->tensor.file, reply->planned, &job->error) &&
           fv_tensor_add(&reply->tensor, arrays, count, &job->error);
}

/* Only now is it known what most items are like. */
static void finish_array(FvBatchReply *reply, FvJob *job)
{
    int usual = fv_tensor_usual_item(&reply->tensor);
    for (int i = 0; i < reply->body->count; i++) {
        FvError error = {0};
        if (fv_tensor_check(&reply->tensor, i, usual, &error))
            continue;
        if (reply->errors == FV_ERRORS_FAIL) {
            job->error = blamed(reply, error, i);
            return;
        }
        reply->has_failed[i] = true;
    }
    fv_tensor_finish(&reply->tensor, usual);
}

static bool add_file(FvBatchReply *reply, FvJob *job, const FvJob *item, int index)
{
    const char *name = reply->body->files[index].name;
    if (fv_failed(&item->error)) {
        FvError problem = blamed(reply, item->error, index);
        return fv_item_files_add_problem(reply->files, name, &problem, &job->error);
    }
    if (fv_item_files_size(reply->files) + item->reply.size > reply->room)
        return refuse_size(reply, job);
    return fv_item_files_add(reply->files, name, item->reply, item->media_type, item->report,
                             &job->error);
}

bool fv_batch_reply_add(FvBatchReply *reply, FvJob *job, FvJob *items, int first, int count)
{
    if (is_array(reply) && !add_arrays(reply, job, items, count))
        return false;
    for (int i = 0; i < count; i++) {
        if (!is_array(reply) && !add_file(reply, job, &items[i], first + i))
            return false;
        if (is_array(reply) && !fv_failed(&items[i].error) &&
            !take_notes(reply, job, &items[i], first + i))
            return false;
        reply->has_failed[first + i] = fv_failed(&items[i].error);
        if (reply->has_failed[first + i] && reply->failures++ == 0)
            reply->first_failure = blamed(reply, items[i].error, first + i);
    }
    return true;
}

static char *report_of(const FvBatchReply *reply)
{
    json_t *failed = json_array();
    for (int i = 0; i < reply->body->count; i++)
        if (reply->has_failed[i])
            fv_json_push(&failed, json_integer(i));
    json_t *report = json_pack("{si so}", "items", reply->body->count, "failed", failed);
    if (reply->scaling.scale != 0) {
        fv_json_set(&report, "scale", json_real(reply->scaling.scale));
        fv_json_set(&report, "offset", json_real(reply->scaling.offset));
    }
    if (*reply->warning)
        fv_json_set(&report, "warning", json_string(reply->warning));
    return fv_json_dump(report);
}

void fv_batch_reply_finish(FvBatchReply *reply, FvJob *job)
{
    /* Nothing gives an array its shape, or the request is wrong whatever its files hold. */
    if (reply->failures == reply->body->count &&
        (is_array(reply) || reply->first_failure.status == FV_BAD_REQUEST)) {
        job->error = reply->first_failure;
        return;
    }
    const FvBuffer *file = is_array(reply) ? &reply->tensor.file : &reply->bundle.bytes;
    if (is_array(reply))
        finish_array(reply, job);
    else
        fv_item_files_bundle(reply->files, reply->form, &reply->bundle, &job->error);
    fv_item_files_free(reply->files);
    reply->files = NULL;
    job->reply = (FvBytes){file->data, file->size};
    job->media_type =
        is_array(reply) ? fv_format_media_type(FV_FORMAT_NPY) : reply->bundle.media_type;
    if (!(job->report = report_of(reply)))
        fv_out_of_memory(&job->error);
}

void fv_batch_reply_free(FvBatchReply *reply)
{
    fv_item_files_free(reply->files);
    reply->files = NULL;
    fv_buffer_free(&reply->tensor.file);
    fv_buffer_free(&reply->bundle.bytes);
}
