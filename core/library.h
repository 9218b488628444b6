/* Libraries that few daemons or requests need are loaded at run time, so that the others start
 * sooner, and run without them. They stay loaded. */
#pragma once

#include "core/error.h"

/* For a list of a library's functions, FUNCTIONS(X): the members of a struct that points to them,
 * and the names of those members. */
#define FV_FUNCTION_POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
#define FV_FUNCTION_NAME(name) #name,

typedef struct {
    const char *file;         /* the soname of the library whose headers the build saw */
    const char *needed_for;   /* for the message */
    const char *const *names; /* ends with NULL */
} FvLibrary;

/* Fills the struct `functions`. Call it before other threads use them. */
bool fv_library_load(FvLibrary library, void *functions, FvError *error);

typedef struct {
    FvLibrary library;
    void *functions;
    void (*prepare)(void); /* optional; runs once, after a load that succeeded */

    /* The rest is library.c's own, and zero at first. */
    bool was_tried;
    FvError error;
} FvLazyLibrary;

/* Loads it on the first call, and gives that outcome on each. Any thread may call it. */
bool fv_library_need(FvLazyLibrary *lazy, FvError *error);
