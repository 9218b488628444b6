/* Unit tests in C. `check-core NAME` runs one; test_core.py finds their names in these files. */
#pragma once

#include "core/base.h"

#define TEST(name)                                            \
    static void name(void);                                   \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        add_test(#name, name);                                \
    }                                                         \
    static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, #condition))

void add_test(const char *name, void (*run)(void));
_Noreturn void fail_test(const char *file, int line, const char *condition);

/* From 0 to limit - 1, the same in every run. */
int random_below(int limit);
