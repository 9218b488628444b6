/* Files in the broker, as lists of pieces: a large one then holds up no other client for long. */
#include "server/store/blobs.h"
#include "server/store/fleet/blob_store.h"
#include "server/store/kind.h"

#include <errno.h>
#include <stdlib.h>

/* With its list's header it fills one of the allocator's sizes. 1 MiB would take a quarter more. */
#define PIECE_BYTES (FV_MIB - FV_KIB)

typedef struct {
    FvBlobStore base;
    FvBroker *broker;
} Pieces;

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

int fv_piece_count(size_t size)
{
    return (int)FV_MAX(FV_DIV_UP(size, PIECE_BYTES), 1);
}

/* In one transaction, so that no piece is ever without its time to live. */
static void put_piece(FvTalk *talk, const Word *key, FvBytes piece)
{
    Word seconds = word_of(FV_UNNAMED_SECONDS);
    const FvCommand commands[] = {
        {{FV_WORD("MULTI")}},
        {{FV_WORD("RPUSH"), FV_WORD(key->text), piece}},
        {{FV_WORD("EXPIRE"), FV_WORD(key->text), FV_WORD(seconds.text)}},
        {{FV_WORD("EXEC")}},
    };
    for (int i = 0; i < FV_COUNT(commands); i++)
        fv_talk_say(talk, &commands[i]);
    for (int i = 0; i < FV_COUNT(commands); i++)
        fv_talk_hear(talk);
}

static bool put(FvBlobStore *blob_store, const char *name, FvBytes content, FvError *error)
{
    FvBroker *broker = ((Pieces *)blob_store)->broker;
    Word key = key_of(name);
    FvTalk talk = fv_talk_begin(broker);
    if (content.size == 0)
        put_piece(&talk, &key, FV_WORD(""));
    for (size_t at = 0; at < content.size; at += PIECE_BYTES)
        put_piece(&talk, &key,
                  (FvBytes){content.data + at, FV_MIN(content.size - at, PIECE_BYTES)});
    if (fv_talk_end(&talk, error))
        return true;
    talk = fv_talk_begin(broker);
    fv_talk_ask(&talk, FV_COMMAND(FV_WORD("UNLINK"), FV_WORD(key.text)));
    fv_talk_end(&talk, &(FvError){0});
    return false;
}

static bool get(FvBlobStore *blob_store, const char *name, size_t size, int file, FvError *error)
{
    Word key = key_of(name);
    FvTalk talk = fv_talk_begin(((Pieces *)blob_store)->broker);
    bool is_whole = true;
    for (int i = 0; is_whole && i < fv_piece_count(size); i++) {
        Word index = word_of(i);
        FvAnswer piece = fv_talk_ask(
            &talk, FV_COMMAND(FV_WORD("LINDEX"), FV_WORD(key.text), FV_WORD(index.text)));
        is_whole = piece.text.data &&
                   (fv_write_all(file, piece.text) || fv_fail_disk(error, "copy a file", errno));
    }
    return fv_talk_end(&talk, error) && (is_whole || fv_fail_as_gone(error));
}

static bool lacks(FvBlobStore *blob_store, const char *name, size_t size)
{
    Word key = key_of(name);
    FvTalk talk = fv_talk_begin(((Pieces *)blob_store)->broker);
    int64_t count = fv_talk_ask(&talk, FV_COMMAND(FV_WORD("LLEN"), FV_WORD(key.text))).number;
    return fv_talk_end(&talk, &(FvError){0}) && count != fv_piece_count(size);
}

static void close_pieces(FvBlobStore *blob_store)
{
    free(blob_store);
}

FvBlobStore *fv_pieces_open(FvBroker *broker, FvError *error)
{
    Pieces *pieces = malloc(sizeof *pieces);
    if (pieces)
        *pieces = (Pieces){{put, get, lacks, NULL, close_pieces, "broker"}, broker};
    else
        fv_fail_for_store_memory(error);
    return (FvBlobStore *)pieces;
}
