/* Remembers which files a run has done, so that the next can resume. The file .fovea-done has a
 * line for each: a hash of the recipe and of the sizes and times of the input and the output. A
 * change to any of them makes the work due again. Any thread may ask and add. */
#pragma once

#include "clients/c/cli/plan.h"

#include <stdint.h>

typedef struct {
    int file; /* or -1, where it cannot be written: the run then only cannot resume */
    uint64_t recipe;
    uint64_t *marks; /* of earlier runs, sorted */
    size_t count;
} FvJournal;

FvJournal fv_journal_open(const char *folder, const FvRecipe *recipe);
bool fv_journal_has(const FvJournal *journal, const FvTask *task);
void fv_journal_add(const FvJournal *journal, const FvTask *task);
void fv_journal_close(FvJournal *journal);
