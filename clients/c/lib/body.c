#include "clients/c/lib/body.h"

#include "clients/c/lib/reply.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_OPEN_FILES = 8 }; /* of one call; a batch's others are kept in memory */

static size_t read_stream(char *buffer, size_t size, size_t count, void *argument)
{
    FvStream *stream = argument;
    size_t left = stream->size - stream->offset, wanted = size * count < left ? size * count : left;
    if (wanted == 0)
        return 0;
    ssize_t got = (ssize_t)wanted;
    if (stream->file < 0)
        memcpy(buffer, stream->data + stream->offset, wanted);
    else if ((got = pread(stream->file, buffer, wanted, (off_t)stream->offset)) <= 0)
        return CURL_READFUNC_ABORT;
    stream->offset += (size_t)got;
    return (size_t)got;
}

static int seek_stream(void *argument, curl_off_t offset, int origin)
{
    FvStream *stream = argument;
    if (origin != SEEK_SET || offset < 0 || (size_t)offset > stream->size)
        return CURL_SEEKFUNC_FAIL;
    stream->offset = (size_t)offset;
    return CURL_SEEKFUNC_OK;
}

/* A pipe is kept in memory, since a retry needs it again. */
static bool drain(FvStream *stream, size_t expected)
{
    for (size_t capacity = 0;;) {
        if (stream->size == capacity) {
            capacity = capacity ? 2 * capacity : expected + 1;
            char *larger = realloc(stream->owned, capacity);
            if (!larger)
                return false;
            stream->data = stream->owned = larger;
        }
        ssize_t got = read(stream->file, stream->owned + stream->size, capacity - stream->size);
        if (got < 0)
            return false;
        if (got == 0)
            break;
        stream->size += (size_t)got;
    }
    close(stream->file);
    stream->file = -1;
    return true;
}

static bool open_stream(FvStream *stream, const FvUpload *upload, bool stays_open)
{
    *stream = (FvStream){.file = -1};
    if (!upload->path) {
        stream->data = upload->data;
        stream->size = upload->size;
        return true;
    }
    /* Standard input may be a socket, which cannot be opened by name. */
    bool is_stdin = strcmp(upload->path, "/dev/stdin") == 0;
    stream->file = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                            : open(upload->path, O_RDONLY | O_CLOEXEC);
    struct stat about;
    if (stream->file < 0 || fstat(stream->file, &about) != 0)
        return false;
    if (is_stdin || !S_ISREG(about.st_mode))
        return drain(stream, 1 << 20);
    if (!stays_open)
        return drain(stream, (size_t)about.st_size);
    stream->size = (size_t)about.st_size;
    return true;
}

static bool add_stream(FvBody *body, const FvUpload *upload, FvReply *reply)
{
    FvStream *stream = &body->streams[body->count++];
    if (!open_stream(stream, upload, body->count <= MOST_OPEN_FILES))
        return fv_reply_fail(reply, FV_LOCAL_FAULT, "Cannot read %s: %s.", upload->path,
                             strerror(errno));
    if (!body->form)
        return true;
    curl_mimepart *part = curl_mime_addpart(body->form);
    return (part && curl_mime_name(part, upload->name ? upload->name : "image") == CURLE_OK &&
            curl_mime_data_cb(part, (curl_off_t)stream->size, read_stream, seek_stream, NULL,
                              stream) == CURLE_OK) ||
           fv_reply_lacks_memory(reply);
}

static void send_alone(CURL *curl, FvStream *stream)
{
    curl_easy_setopt(curl, CURLOPT_POST, 1L);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)stream->size);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, read_stream);
    curl_easy_setopt(curl, CURLOPT_READDATA, stream);
    curl_easy_setopt(curl, CURLOPT_SEEKFUNCTION, seek_stream);
    curl_easy_setopt(curl, CURLOPT_SEEKDATA, stream);
}

bool fv_body_open(FvBody *body, CURL *curl, const FvCall *call, FvReply *reply)
{
    *body = (FvBody){.streams = calloc((size_t)call->part_count + 1, sizeof *body->streams)};
    if (call->part_count > 0)
        body->form = curl_mime_init(curl);
    if (!body->streams || (call->part_count > 0 && !body->form))
        return fv_reply_lacks_memory(reply);
    if ((call->input.path || call->input.data) && !add_stream(body, &call->input, reply))
        return false;
    for (int i = 0; i < call->part_count; i++)
        if (!add_stream(body, &call->parts[i], reply))
            return false;
    if (body->form)
        curl_easy_setopt(curl, CURLOPT_MIMEPOST, body->form);
    else if (body->count > 0)
        send_alone(curl, &body->streams[0]);
    return true;
}

void fv_body_rewind(FvBody *body)
{
    if (!body->form && body->count > 0) /* libcurl rewinds a form itself */
        body->streams[0].offset = 0;
}

void fv_body_close(FvBody *body)
{
    curl_mime_free(body->form);
    for (int i = 0; i < body->count; i++) {
        if (body->streams[i].file >= 0)
            close(body->streams[i].file);
        free(body->streams[i].owned);
    }
    free(body->streams);
}
