/* Remembers which files a run has done, so that the next can resume. A file .fovea-done has a line
 * for each: a hash of the recipe and of the sizes and times of the input and the output. A change
 * to any of them makes the work due again. It lies in the output folder, or beside a file that is
 * replaced. Any thread may ask and add. */
#pragma once

#include "clients/c/cli/plan.h"

#include <stdint.h>

typedef struct {
    int file; /* the output folder's, or -1: without it a run only repeats some work */
    uint64_t recipe;
    uint64_t recipe_by_times; /* journals of version 0.1 know a part by its time, not its bytes */
    uint64_t *marks;          /* of earlier runs, sorted */
    size_t count;
} FvJournal;

/* `folder` is the output folder, or without one the first input's. */
FvJournal fv_journal_open(const char *folder, const FvRecipe *recipe, const FvPlan *plan);
bool fv_journal_has(const FvJournal *journal, const FvTask *task);
/* After the task's output is written. */
void fv_journal_add(const FvJournal *journal, const FvTask *task);
/* Replaces the task's input by the reply's bytes, and notes that first, as a write-ahead log does:
 * wherever the process or the machine stops, the file is either the original or known to be done.
 * A failure goes to reply->detail, and leaves the original. */
bool fv_journal_replace(const FvJournal *journal, const FvTask *task, FvReply *reply);
void fv_journal_close(FvJournal *journal);
