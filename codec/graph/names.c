#include "codec/graph/names.h"

#include <stdlib.h>
#include <string.h>

/* In the text, each name has its first number before it and a zero byte after it. */
enum { NAME_OVERHEAD = sizeof(uint32_t) + 1 };

uint64_t fv_hash_name(FvBytes name, uint64_t seed)
{
    uint64_t hash = seed;
    for (size_t i = 0; i < name.size; i++) {
        hash = (hash ^ name.data[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash * 0xd6e8feb86659fd93 >> 11;
}

static size_t slot_count(const FvVertexNames *names)
{
    return 2 * names->max_count + 1;
}

size_t fv_vertex_names_bytes(const FvVertexNames *names)
{
    return names->max_count * (sizeof(char *) + NAME_OVERHEAD) +
           slot_count(names) * sizeof(uint32_t) + names->max_bytes;
}

void fv_vertex_names_begin(FvVertexNames *names, void *memory)
{
    names->names = memory;
    names->slots = memset(names->names + names->max_count, 0, slot_count(names) * sizeof(uint32_t));
    names->text = (char *)(names->slots + slot_count(names));
    names->text_end = (char *)memory + fv_vertex_names_bytes(names);
}

bool fv_intern_name(FvVertexNames *names, FvBytes cell, uint64_t *number)
{
    char name[FV_LONGEST_NAME + 1];
    size_t size = 0, slots = slot_count(names);
    for (size_t i = 0; i < cell.size; i++) {
        name[size++] = (char)cell.data[i];
        i += cell.data[i] == '"' && i + 1 < cell.size && cell.data[i + 1] == '"';
    }
    name[size] = '\0';
    size_t at = fv_hash_name((FvBytes){(uint8_t *)name, size}, names->seed) % slots;
    while (names->slots[at] && strcmp(names->names[names->slots[at] - 1], name) != 0)
        at = at + 1 < slots ? at + 1 : 0;
    if (!names->slots[at]) {
        if (names->count == names->max_count ||
            (size_t)(names->text_end - names->text) < size + NAME_OVERHEAD)
            return false;
        char *copy = mempcpy(names->text, &(uint32_t){(uint32_t)names->count}, sizeof(uint32_t));
        names->text = mempcpy(copy, name, size + 1);
        names->names[names->count++] = copy;
        names->slots[at] = (uint32_t)names->count;
    }
    *number = names->slots[at] - 1;
    return true;
}

static int compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void fv_sort_names(FvVertexNames *names, uint32_t *ids, size_t id_count)
{
    qsort(names->names, names->count, sizeof *names->names, compare);
    uint32_t *ranks = names->slots;
    for (uint32_t rank = 0, number; rank < names->count; rank++) {
        memcpy(&number, names->names[rank] - sizeof number, sizeof number);
        ranks[number] = rank;
    }
    for (size_t i = 0; i < id_count; i++)
        ids[i] = ranks[ids[i]];
}

bool fv_find_vertex_name(const FvVertexNames *names, const char *name, uint32_t *number)
{
    const char **found = bsearch(&name, names->names, names->count, sizeof name, compare);
    *number = found ? (uint32_t)(found - names->names) : 0;
    return found != NULL;
}
