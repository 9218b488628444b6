/* Files in the broker, as lists of chunks: a large one then holds up no other client for long. */
#include "server/store/blobs.h"
#include "server/store/fleet/blob_store.h"
#include "server/store/kind.h"

#include <errno.h>
#include <stdlib.h>

/* With its list's header it fills one of the allocator's sizes. 1 MiB would take a quarter more. */
#define CHUNK_BYTES (FV_MIB - FV_KIB)

typedef struct {
    FvBlobStore base;
    FvBroker *broker;
} Chunks;

typedef struct {
    char text[64];
} Word;

static Word key_of(const char *name)
{
    Word key;
    snprintf(key.text, sizeof key.text, "fovea:blob:%s", name);
    return key;
}

static Word word_of(int number)
{
    Word word;
    snprintf(word.text, sizeof word.text, "%d", number);
    return word;
}

int fv_chunk_count(size_t size)
{
    return (int)FV_MAX(FV_DIV_UP(size, CHUNK_BYTES), 1);
}

/* In one transaction, so that no chunk is ever without its time to live. */
static void put_chunk(FvSession *session, const Word *key, FvBytes chunk)
{
    Word seconds = word_of(FV_UNNAMED_SECONDS);
    const FvCommand commands[] = {
        {{fv_bytes_of("MULTI")}},
        {{fv_bytes_of("RPUSH"), fv_bytes_of(key->text), chunk}},
        {{fv_bytes_of("EXPIRE"), fv_bytes_of(key->text), fv_bytes_of(seconds.text)}},
        {{fv_bytes_of("EXEC")}},
    };
    for (int i = 0; i < FV_COUNT(commands); i++)
        fv_session_send(session, &commands[i]);
    for (int i = 0; i < FV_COUNT(commands); i++)
        fv_session_receive(session);
}

static bool put(FvBlobStore *blob_store, const char *name, FvBytes content, FvError *error)
{
    FvBroker *broker = ((Chunks *)blob_store)->broker;
    Word key = key_of(name);
    FvSession session = fv_session_begin(broker);
    if (content.size == 0)
        put_chunk(&session, &key, fv_bytes_of(""));
    for (size_t at = 0; at < content.size; at += CHUNK_BYTES)
        put_chunk(&session, &key,
                  (FvBytes){content.data + at, FV_MIN(content.size - at, CHUNK_BYTES)});
    if (fv_session_end(&session, error))
        return true;
    session = fv_session_begin(broker);
    fv_session_command(&session, FV_COMMAND(fv_bytes_of("UNLINK"), fv_bytes_of(key.text)));
    fv_session_end(&session, &(FvError){0});
    return false;
}

static bool get(FvBlobStore *blob_store, const char *name, size_t size, int file,
                const FvCancelToken *cancel, FvError *error)
{
    Word key = key_of(name);
    FvSession session = fv_session_begin(((Chunks *)blob_store)->broker);
    bool is_whole = true;
    for (int i = 0; is_whole && i < fv_chunk_count(size); i++) {
        Word index = word_of(i);
        FvRedisReply chunk =
            fv_session_command(&session, FV_COMMAND(fv_bytes_of("LINDEX"), fv_bytes_of(key.text),
                                                    fv_bytes_of(index.text)));
        is_whole = fv_cancel_check(cancel, error) && chunk.text.data &&
                   (fv_write_all(file, chunk.text) || fv_fail_disk(error, "copy a file", errno));
    }
    return fv_session_end(&session, error) && (is_whole || fv_fail_as_gone(error));
}

static bool lacks(FvBlobStore *blob_store, const char *name, size_t size)
{
    Word key = key_of(name);
    FvSession session = fv_session_begin(((Chunks *)blob_store)->broker);
    int64_t count =
        fv_session_command(&session, FV_COMMAND(fv_bytes_of("LLEN"), fv_bytes_of(key.text))).number;
    return fv_session_end(&session, &(FvError){0}) && count != fv_chunk_count(size);
}

static void close_chunks(FvBlobStore *blob_store)
{
    free(blob_store);
}

FvBlobStore *fv_chunks_open(FvBroker *broker, FvError *error)
{
    Chunks *chunks = malloc(sizeof *chunks);
    if (chunks)
        *chunks = (Chunks){{put, get, lacks, NULL, close_chunks, "broker", ""}, broker};
    else
        fv_fail_for_store_memory(error);
    return (FvBlobStore *)chunks;
}
