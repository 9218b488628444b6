#include "server/http/body.h"

#include "core/clock.h"
#include "server/common/text.h"
#include "server/request/batch_body.h"
#include "server/stages/kind.h"

#define FIRST_CHUNKED_ROOM FV_MIB
/* An upload keeps its room if, at its average rate so far, it will fill it this soon. */
#define FILL_SECONDS 5.0

/* Its lock is taken before an upload's own. */
static struct {
    pthread_mutex_t lock;
    TAILQ_HEAD(, FvRequest) requests;
} incomplete = {PTHREAD_MUTEX_INITIALIZER, TAILQ_HEAD_INITIALIZER(incomplete.requests)};

bool fv_body_is_chunked(const FvRequest *request)
{
    return fv_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING) != NULL;
}

static size_t largest_body(const FvService *service)
{
    return FV_MIN(service->settings->max_body, service->upload_limit);
}

static bool check_size(FvRequest *request, size_t size)
{
    const FvService *service = request->service;
    if (size > service->settings->max_body)
        return fv_fail(&request->error, FV_TOO_LARGE,
                       "The body is larger than max-body, which is %s. Send a smaller file, or "
                       "raise that setting.",
                       fv_size_text(service->settings->max_body).text);
    if (size > service->upload_limit)
        return fv_fail(&request->error, FV_TOO_LARGE,
                       "The body is larger than the %s that the setting 'memory' leaves for "
                       "uploads. Send a smaller file, or raise that setting.",
                       fv_size_text(service->upload_limit).text);
    return true;
}

static void set_listed(FvRequest *request, bool is_listed)
{
    if (request->body.is_listed == is_listed)
        return;
    pthread_mutex_lock(&incomplete.lock);
    if (is_listed)
        TAILQ_INSERT_TAIL(&incomplete.requests, request, body.link);
    else
        TAILQ_REMOVE(&incomplete.requests, request, body.link);
    pthread_mutex_unlock(&incomplete.lock);
    request->body.is_listed = is_listed;
}

/* To exactly this capacity, which is what the budget counts. */
static bool reallocate(FvBuffer *buffer, size_t capacity, FvError *error)
{
    FvBuffer moved = {.pool = buffer->pool};
    if (!fv_buffer_reserve(&moved, capacity, error))
        return false;
    fv_buffer_append(&moved, buffer->data, buffer->size, error);
    fv_buffer_free(buffer);
    *buffer = moved;
    return true;
}

/* One that is half full keeps its room, so that a growing upload is not copied back and forth. */
static void take_spare_room(FvRequest *request, double now)
{
    pthread_mutex_lock(&request->body.lock);
    FvBuffer *buffer = &request->body.buffer;
    size_t spare = buffer->capacity - buffer->size;
    if (spare > buffer->size &&
        (double)spare * (now - request->began) > (double)buffer->size * FILL_SECONDS &&
        reallocate(buffer, buffer->size, &(FvError){0}))
        request->service->upload_bytes -= spare;
    pthread_mutex_unlock(&request->body.lock);
}

static bool fits(const FvService *service, size_t more)
{
    return service->upload_bytes + more <= service->upload_limit;
}

static bool make_room(FvRequest *request, size_t more)
{
    const FvService *service = request->service;
    if (fits(service, more))
        return true;
    double now = fv_now();
    bool has_room = false;
    pthread_mutex_lock(&incomplete.lock);
    for (FvRequest *other = TAILQ_FIRST(&incomplete.requests);
         !(has_room = fits(service, more)) && other; other = TAILQ_NEXT(other, body.link))
        take_spare_room(other, now);
    pthread_mutex_unlock(&incomplete.lock);
    return has_room || fv_fail(&request->error, FV_BUSY,
                               "Other uploads take all the memory that is set aside for them. Try "
                               "again shortly.");
}

/* The reply has to wait for the body's end, but the memory need not. */
static void count_files(FvRequest *request)
{
    const char *type = fv_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    if (fv_form_tally(&request->body.files, type, fv_body(request), FV_IMAGE_PART) > FV_MAX_ITEMS)
        fv_fail(&request->error, FV_TOO_LARGE,
                "The form has more than %d files. Send it as several batches.", FV_MAX_ITEMS);
}

/* Under the body's lock, so that whoever looks for spare room finds all that is booked. Returns how
 * much the budget lacks room for, or 0 once the piece is in or the request has failed. */
static size_t try_to_append(FvRequest *request, const char *piece, size_t size)
{
    FvService *service = request->service;
    FvBuffer *buffer = &request->body.buffer;
    size_t needed = buffer->size + size;
    if (needed > buffer->capacity) {
        if (!check_size(request, needed))
            return 0;
        size_t most = request->declared ? request->declared : largest_body(service);
        size_t first = request->declared ? request->declared : FIRST_CHUNKED_ROOM;
        size_t capacity = FV_MIN(FV_MAX(2 * needed, buffer->data ? 0 : first), most);
        size_t more = capacity - buffer->capacity;
        if (!fv_budget_take(service->context.uploads, more))
            return more;
        if (!reallocate(buffer, capacity, &request->error)) {
            service->upload_bytes -= more;
            return 0;
        }
    }
    fv_buffer_append(buffer, piece, size, &request->error);
    if (request->job.spec.kind == &fv_batch_kind)
        count_files(request);
    return 0;
}

bool fv_body_expect(FvRequest *request)
{
    const char *encoding = fv_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (encoding && strcasecmp(encoding, "identity") != 0)
        return fv_fail(&request->error, FV_UNSUPPORTED,
                       "Send the file as it is, without a Content-Encoding.");
    return check_size(request, request->declared) &&
           (!request->route->check || make_room(request, request->declared));
}

void fv_body_append(FvRequest *request, const char *piece, size_t size)
{
    if (!request->route->check)
        return;
    set_listed(request, true);
    size_t lacking;
    do {
        pthread_mutex_lock(&request->body.lock);
        lacking = try_to_append(request, piece, size);
        pthread_mutex_unlock(&request->body.lock);
    } while (lacking && make_room(request, lacking));
    if (fv_failed(&request->error))
        fv_body_free(request);
}

void fv_body_complete(FvRequest *request)
{
    set_listed(request, false);
    request->complete = true;
}

FvBytes fv_body(const FvRequest *request)
{
    static const uint8_t nothing[1];
    const FvBuffer *buffer = &request->body.buffer;
    return (FvBytes){buffer->data ? buffer->data : nothing, buffer->size};
}

void fv_body_free(FvRequest *request)
{
    set_listed(request, false);
    size_t capacity = request->body.buffer.capacity;
    fv_buffer_free(&request->body.buffer);
    request->service->upload_bytes -= capacity;
}
