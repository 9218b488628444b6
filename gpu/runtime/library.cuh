/* Libraries that are loaded at run time, so that the back end does without where they are missing.
 */
#pragma once

#include <dlfcn.h>
#include <initializer_list>
#include <stdio.h>

struct Symbol {
    const char *name;
    void *pointer; /* to the function pointer that gets it */
};

/* Loads libNAME.so.MAJOR for good. False unless it has all the symbols. */
static inline bool load_library(const char *name, int major, std::initializer_list<Symbol> symbols)
{
    char file[64];
    snprintf(file, sizeof file, "lib%s.so.%d", name, major);
    void *library = dlopen(file, RTLD_NOW);
    for (Symbol symbol : symbols)
        if (!library || !(*(void **)symbol.pointer = dlsym(library, symbol.name)))
            return false;
    return true;
}
