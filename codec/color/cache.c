#include "codec/color/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ENTRIES = 64, MAX_BYTES = 24 << 20 };

typedef struct {
    FvColorModel *model; /* one allocation, with the key and the client after it */
    FvBytes key;
    const char *client;
} Entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Entry entries[MAX_ENTRIES]; /* the last used first */
static int count;
static size_t bytes;

static size_t size_of(Entry entry)
{
    return fv_color_model_size(entry.model) + entry.key.size + strlen(entry.client) + 1;
}

/* Puts an entry first, and moves the others up to the place that it leaves. */
static void put_first(Entry entry, int vacant)
{
    memmove(entries + 1, entries, (size_t)vacant * sizeof *entries);
    entries[0] = entry;
}

static int index_of(const char *client, FvBytes key)
{
    for (int i = 0; i < count; i++)
        if (entries[i].key.size == key.size && !strcmp(entries[i].client, client) &&
            !memcmp(entries[i].key.data, key.data, key.size))
            return i;
    return -1;
}

FvColorModel *fv_model_cache_find(const char *client, FvBytes key)
{
    pthread_mutex_lock(&lock);
    int index = index_of(client, key);
    FvColorModel *copy = index < 0 ? NULL : malloc(sizeof *copy);
    if (copy) {
        put_first(entries[index], index);
        memcpy(copy, entries[0].model, fv_color_model_size(entries[0].model));
    }
    pthread_mutex_unlock(&lock);
    return copy;
}

void fv_model_cache_insert(const char *client, FvBytes key, const FvColorModel *model)
{
    size_t model_size = fv_color_model_size(model), name_size = strlen(client) + 1;
    size_t size = model_size + key.size + name_size;
    void *memory = size <= MAX_BYTES ? malloc(size) : NULL;
    if (!memory)
        return;
    uint8_t *key_copy = mempcpy(memory, model, model_size);
    char *name = mempcpy(key_copy, key.data, key.size);
    Entry entry = {memory, {key_copy, key.size}, memcpy(name, client, name_size)};
    pthread_mutex_lock(&lock);
    if (index_of(client, key) < 0) {
        while (count == MAX_ENTRIES || bytes + size > MAX_BYTES) {
            bytes -= size_of(entries[--count]);
            free(entries[count].model);
        }
        put_first(entry, count++);
        bytes += size;
        memory = NULL;
    }
    pthread_mutex_unlock(&lock);
    free(memory);
}
