/* Numbers the vertices of a graph whose ids are names: a hash table that interns them, and then a
 * sort. It belongs to one thread at a time. */
#pragma once

#include "core/base.h"

enum { FV_LONGEST_NAME = 1024 }; /* in bytes */

typedef struct {
    size_t max_count, max_bytes; /* of distinct names */
    uint64_t seed;               /* random, so that no file can be made of colliding names */

    size_t count;
    const char **names; /* by number */
    uint32_t *slots;    /* a name's number + 1, or 0 */
    char *text, *text_end;
} FvVertexNames;

/* Of 53 bits, so it can stand in for an id. */
uint64_t fv_hash_name(FvBytes name, uint64_t seed);

/* What `memory` must hold, by the first two members. It is aligned as a pointer. */
size_t fv_vertex_names_bytes(const FvVertexNames *names);
void fv_vertex_names_begin(FvVertexNames *names, void *memory);

/* The number of the name in a cell, where "" stands for one quote. False if there is no room. */
bool fv_intern_name(FvVertexNames *names, FvBytes cell, uint64_t *number);

/* Renumbers the names in the order of their bytes, in `ids` too. None can be added afterwards. */
void fv_sort_names(FvVertexNames *names, uint32_t *ids, size_t id_count);
bool fv_find_vertex_name(const FvVertexNames *names, const char *name, uint32_t *number);
