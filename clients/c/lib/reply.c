#include "clients/c/lib/reply.h"

#include <errno.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool fv_reply_fail(FvReply *reply, int status, const char *format, ...)
{
    if (reply->detail[0])
        return false;
    reply->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reply->detail, sizeof reply->detail, format, arguments);
    va_end(arguments);
    return false;
}

bool fv_reply_lacks_memory(FvReply *reply)
{
    return fv_reply_fail(reply, FV_LOCAL_FAULT, "The client is out of memory.");
}

void fv_reply_free(FvReply *reply)
{
    free(reply->data);
    free(reply->media_type);
    free(reply->findings);
    free(reply->timing);
    free(reply->backend);
    *reply = (FvReply){0};
}

static bool cannot_write(FvReceiver *receiver)
{
    return fv_reply_fail(receiver->reply, FV_LOCAL_FAULT, "Cannot write %s: %s.", receiver->output,
                         strerror(errno));
}

static int status_of(CURL *curl)
{
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static bool is_header(const char *line, size_t length, const char *name)
{
    size_t end = strlen(name);
    return length > end && line[end] == ':' && strncasecmp(line, name, end) == 0;
}

static void keep_header(const char *line, size_t length, const char *name, char **value)
{
    if (!is_header(line, length, name))
        return;
    size_t start = strlen(name) + 1;
    while (start < length && line[start] == ' ')
        start++;
    while (length > start && strchr(" \r\n", line[length - 1]))
        length--;
    free(*value);
    *value = strndup(line + start, length - start);
}

static size_t take_header(char *line, size_t size, size_t count, void *argument)
{
    FvReceiver *receiver = argument;
    size_t length = size * count;
    keep_header(line, length, "Content-Type", &receiver->reply->media_type);
    keep_header(line, length, "Fovea-Report", &receiver->reply->findings);
    keep_header(line, length, "Server-Timing", &receiver->reply->timing);
    keep_header(line, length, "Fovea-Backend", &receiver->reply->backend);
    receiver->may_retry |= is_header(line, length, "Retry-After");
    return length;
}

static bool append(FvReceiver *receiver, const char *piece, size_t size)
{
    FvReply *reply = receiver->reply;
    if (reply->size + size >= receiver->capacity) {
        curl_off_t declared = 0;
        curl_easy_getinfo(receiver->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &declared);
        size_t needed = reply->size + size;
        size_t capacity = (declared >= (curl_off_t)needed ? (size_t)declared : 2 * needed) + 1;
        char *larger = realloc(reply->data, capacity);
        if (!larger)
            return fv_reply_lacks_memory(reply);
        reply->data = larger;
        receiver->capacity = capacity;
    }
    memcpy(reply->data + reply->size, piece, size);
    reply->size += size;
    reply->data[reply->size] = '\0';
    return true;
}

static bool store(FvReceiver *receiver, const char *piece, size_t size)
{
    if (!receiver->output || status_of(receiver->curl) / 100 != 2)
        return append(receiver, piece, size);
    FvDraft *draft = &receiver->draft;
    receiver->reply->size += size;
    return ((draft->is_open || fv_draft_open(draft, receiver->output)) &&
            fv_draft_write(draft, piece, size)) ||
           cannot_write(receiver);
}

static size_t take_piece(char *piece, size_t size, size_t count, void *argument)
{
    return store(argument, piece, size * count) ? size * count : 0;
}

void fv_receiver_begin(FvReceiver *receiver, CURL *curl, const char *output, FvReply *reply)
{
    fv_reply_free(reply);
    *receiver = (FvReceiver){.reply = reply, .curl = curl, .output = output};
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, receiver);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_piece);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, receiver);
}

/* With 0 for `status`, the problem's own counts. */
static bool read_problem(FvReply *reply, int status)
{
    json_t *problem = reply->data ? json_loadb(reply->data, reply->size, 0, NULL) : NULL;
    const char *detail = "", *step = "", *parameter = "";
    json_unpack(problem, "{s?s s?s s?s}", "detail", &detail, "step", &step, "parameter",
                &parameter);
    if (status == 0)
        status = (int)json_integer_value(json_object_get(problem, "status"));
    fv_reply_fail(reply, status, "%s", detail);
    snprintf(reply->step, sizeof reply->step, "%s", step);
    snprintf(reply->parameter, sizeof reply->parameter, "%s", parameter);
    json_decref(problem);
    return fv_reply_fail(reply, status, "The server answered %d.", status); /* as a proxy may */
}

bool fv_receiver_end(FvReceiver *receiver, bool whole)
{
    int status = status_of(receiver->curl);
    bool kept = false;
    if (status >= 300) { /* a refusal from the headers may break the upload */
        read_problem(receiver->reply, status);
    } else if (whole) {
        receiver->reply->status = status;
        kept = store(receiver, "", 0) &&
               (!receiver->output || fv_draft_keep(&receiver->draft) || cannot_write(receiver));
    }
    fv_draft_drop(&receiver->draft);
    return kept;
}

static const char *find(const char *from, const char *end, const char *text)
{
    return from ? memmem(from, (size_t)(end - from), text, strlen(text)) : NULL;
}

/* The part that comes `index` after the one at `position`. */
static bool find_part(const FvReply *reply, size_t position, int index, FvOutput *output)
{
    const char *boundary = reply->media_type ? strstr(reply->media_type, "boundary=") : NULL;
    if (!boundary || !reply->data)
        return false;
    boundary += strlen("boundary=");
    boundary += *boundary == '"';
    char delimiter[80];
    snprintf(delimiter, sizeof delimiter, "\r\n--%.*s", (int)strcspn(boundary, "\";"), boundary);

    const char *end = reply->data + reply->size, *head = reply->data + position;
    for (int i = 0; head && i < index; i++)
        head = find(head + 1, end, delimiter);
    const char *gap = find(head, end, "\r\n\r\n"), *next = find(gap, end, delimiter);
    const char *name = next ? find(head, gap, " name=\"") : NULL;
    if (!name || next < gap + 4)
        return false;
    name += strlen(" name=\"");
    *output = (FvOutput){.data = gap + 4, .size = (size_t)(next - gap - 4)};
    snprintf(output->name, sizeof output->name, "%.*s", (int)strcspn(name, "\"\r"), name);
    return true;
}

bool fv_reply_output(const FvReply *reply, int index, FvOutput *output)
{
    return find_part(reply, 0, index, output);
}

/* The part's headers end with an empty line just before its data, and begin with a boundary. */
static const char *find_header(const FvReply *reply, const FvOutput *output, const char *name,
                               size_t *size)
{
    for (const char *end = output->data - 4; end > reply->data;) {
        const char *before = memrchr(reply->data, '\n', (size_t)(end - reply->data));
        if (!before || strncmp(before + 1, "--", 2) == 0)
            break;
        if (is_header(before + 1, (size_t)(end - before - 1), name)) {
            const char *value = before + 1 + strlen(name) + strlen(": ");
            *size = (size_t)(end - value);
            return value;
        }
        end = before - 1;
    }
    return NULL;
}

const char *fv_output_findings(const FvReply *reply, const FvOutput *output, size_t *size)
{
    return find_header(reply, output, "Fovea-Report", size);
}

static char *copy_header(const FvReply *reply, const FvOutput *part, const char *name)
{
    size_t size = 0;
    const char *value = find_header(reply, part, name, &size);
    return value ? strndup(value, size) : NULL;
}

bool fv_reply_item(const FvReply *reply, size_t *position, FvReply *item)
{
    FvOutput part;
    *item = (FvReply){0};
    if (!find_part(reply, *position, 0, &part))
        return false;
    *position = (size_t)(part.data + part.size - reply->data);
    *item = (FvReply){.status = reply->status,
                      .data = calloc(1, part.size + 1),
                      .size = part.size,
                      .media_type = copy_header(reply, &part, "Content-Type"),
                      .findings = copy_header(reply, &part, "Fovea-Report"),
                      .timing = reply->timing ? strdup(reply->timing) : NULL,
                      .backend = reply->backend ? strdup(reply->backend) : NULL};
    if (!item->data || !item->media_type) {
        fv_reply_lacks_memory(item);
        return true;
    }
    memcpy(item->data, part.data, part.size);
    if (strcmp(item->media_type, "application/problem+json") == 0)
        read_problem(item, 0);
    return true;
}
