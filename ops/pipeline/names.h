/* Helps a message to say what could have been written instead. */
#pragma once

#include "core/base.h"

/* Initialize `typed`, and offer it each valid name. */
typedef struct {
    const char *typed;
    const char *nearest;
    int distance;
    char hint[64];
    char all[280]; /* "a, b, c", cut short where they are many */
} FvNames;

/* True if `name` is the one that was typed. */
bool fv_names_offer(FvNames *names, const char *name);
/* Whether `nearest` is so near that the typed name looks like a typo for it. */
bool fv_names_has_guess(const FvNames *names);
/* " Did you mean NAME?" if so, and else empty. It lasts as long as `names`. */
const char *fv_names_hint(FvNames *names);
