/* Libraries that only a fleet or a remote source needs are loaded when that starts, so that other
 * daemons run without them. They stay loaded. Call it before other threads use the functions. */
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

/* Fills the struct `functions`. */
bool fv_library_load(FvLibrary library, void *functions, FvError *error);
