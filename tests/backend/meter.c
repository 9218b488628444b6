#include "tests/backend/meter.h"

#include <stdlib.h>

static const FvBackend *real;
static FvBackend metered;
static Usage usage;
static struct {
    void *memory;
    size_t size;
} blocks[32];

static int slot_of(const void *memory)
{
    for (int i = 0; i < FV_COUNT(blocks); i++)
        if (blocks[i].memory == memory)
            return i;
    abort();
}

static void *counted_alloc(FvStream *s, size_t size)
{
    int slot = slot_of(NULL);
    blocks[slot].memory = real->alloc(s, size);
    blocks[slot].size = size;
    usage.now += size;
    usage.peak = FV_MAX(usage.peak, usage.now);
    return blocks[slot].memory;
}

static void counted_free(FvStream *s, void *memory)
{
    int slot = slot_of(memory);
    usage.now -= blocks[slot].size;
    blocks[slot].memory = NULL;
    real->free(s, memory);
}

void start_meter(FvDevice *device)
{
    real = device->backend;
    metered = *real;
    metered.alloc = counted_alloc;
    metered.free = counted_free;
    device->backend = &metered;
    usage = (Usage){0};
    for (int i = 0; i < FV_COUNT(blocks); i++)
        blocks[i].memory = NULL;
}

Usage stop_meter(FvDevice *device)
{
    device->backend = real;
    return usage;
}
