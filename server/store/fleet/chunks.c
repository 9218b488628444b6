/* Files in the broker, as lists of chunks: a large one then holds up no other client for long. */
#include "server/store/blobs.h"
#include "server/store/fleet/blob_store.h"
#include "server/store/kind.h"

#include <errno.h>
#include <stdlib.h>

/* With its list's header it fills one of the allocator's sizes. 1 MiB would take a quarter more. */
#define CHUNK_BYTES (FV_MIB - FV_KIB)
#define KEY "fovea:blob:%s"

typedef struct {
    FvBlobStore base;
    FvBroker *broker;
} Chunks;

int fv_chunk_count(size_t size)
{
    return (int)FV_MAX(FV_DIV_UP(size, CHUNK_BYTES), 1);
}

/* In one transaction, so that no chunk is ever without its time to live. */
static void put_chunk(FvSession *session, const char *name, FvBytes chunk)
{
    fv_session_send(session, "MULTI");
    fv_session_send(session, "RPUSH " KEY " %b", name, chunk.data, chunk.size);
    fv_session_send(session, "EXPIRE " KEY " %d", name, FV_UNNAMED_SECONDS);
    fv_session_send(session, "EXEC");
    for (int replies = 0; replies < 4; replies++)
        fv_session_receive(session);
}

static bool put(FvBlobStore *blob_store, const char *name, FvBytes content, FvError *error)
{
    FvBroker *broker = ((Chunks *)blob_store)->broker;
    FvSession session = fv_session_begin(broker);
    if (content.size == 0)
        put_chunk(&session, name, fv_bytes_of(""));
    for (size_t at = 0; at < content.size; at += CHUNK_BYTES)
        put_chunk(&session, name,
                  (FvBytes){content.data + at, FV_MIN(content.size - at, CHUNK_BYTES)});
    if (fv_session_end(&session, error))
        return true;
    session = fv_session_begin(broker);
    fv_session_command(&session, "UNLINK " KEY, name);
    fv_session_end(&session, &(FvError){0});
    return false;
}

static bool get(FvBlobStore *blob_store, const char *name, size_t size, int file,
                const FvCancelToken *cancel, FvError *error)
{
    FvSession session = fv_session_begin(((Chunks *)blob_store)->broker);
    bool is_whole = true;
    for (int i = 0; is_whole && i < fv_chunk_count(size); i++) {
        FvRedisReply chunk = fv_session_command(&session, "LINDEX " KEY " %d", name, i);
        is_whole = fv_cancel_check(cancel, error) && chunk.text.data &&
                   (fv_write_all(file, chunk.text) || fv_fail_disk(error, "copy a file", errno));
    }
    return fv_session_end(&session, error) && (is_whole || fv_fail_as_gone(error));
}

static bool lacks(FvBlobStore *blob_store, const char *name, size_t size)
{
    FvSession session = fv_session_begin(((Chunks *)blob_store)->broker);
    int64_t count = fv_session_command(&session, "LLEN " KEY, name).number;
    return fv_session_end(&session, &(FvError){0}) && count != fv_chunk_count(size);
}

static void close_chunks(FvBlobStore *blob_store)
{
    free(blob_store);
}

FvBlobStore *fv_chunks_open(FvBroker *broker, FvError *error)
{
    Chunks *chunks = fv_calloc(sizeof *chunks, error);
    if (chunks)
        *chunks = (Chunks){{put, get, lacks, NULL, close_chunks, "broker", ""}, broker};
    return (FvBlobStore *)chunks;
}
