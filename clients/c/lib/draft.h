/* A hidden file that takes its target's place only once it is whole. A target that is a device or a
 * pipe is written directly. A failure leaves its cause in errno. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    bool is_open;
    int file;
    char path[PATH_MAX]; /* empty where the target is written directly */
    char target[PATH_MAX];
} FvDraft;

bool fv_draft_open(FvDraft *draft, const char *target);
bool fv_draft_write(FvDraft *draft, const void *data, size_t size);
bool fv_draft_keep(FvDraft *draft);
/* Does nothing to one that is zeroed or was kept. */
void fv_draft_drop(FvDraft *draft);
