/* Questions about files' names, and the set of files that a run must not overwrite. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

const char *fv_base_name(const char *path);
/* Without its dot; at the end of the string where there is none. */
const char *fv_extension(const char *path);
/* `words` has a space before and after each. Case does not matter. */
bool fv_has_extension(const char *path, const char *words);
bool fv_is_folder(const char *path);
/* A pipe, a socket or a device. */
bool fv_is_special(const char *path);
/* Makes the folders that `path` lies in. A failure leaves its cause in errno. */
bool fv_make_parents(const char *path);

/* A file's size and time, which a rename keeps and a write changes. */
typedef struct {
    char text[64];
} FvVersion;

FvVersion fv_version_of(const char *path);

typedef struct {
    dev_t device;
    ino_t node;
} FvFileId;

/* Files by what they are, whatever name or link leads to them. Once it is sealed, any thread may
 * ask it. */
typedef struct {
    FvFileId *ids;
    size_t count;
} FvFileSet;

bool fv_is_same_file(const char *a, const char *b);
void fv_file_set_add(FvFileSet *set, const char *path);
void fv_file_set_seal(FvFileSet *set);
bool fv_file_set_has(const FvFileSet *set, const char *path);

/* Makes room for one more item in an array that has only ever grown this way. */
void *fv_grow(void *items, size_t count, size_t item_size);
