#include "tests/core/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    const char *name;
    void (*run)(void);
} tests[256];
static int test_count;

void add_test(const char *name, void (*run)(void))
{
    CHECK(test_count < FV_COUNT(tests));
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

void fail_test(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    _Exit(1);
}

int random_below(int limit)
{
    static _Thread_local unsigned short state[3] = {1, 2, 3};
    return (int)(nrand48(state) % limit);
}

int main(int argc, char **argv)
{
    for (int i = 0; argc == 2 && i < test_count; i++) {
        if (strcmp(argv[1], tests[i].name) == 0) {
            tests[i].run();
            return 0;
        }
    }
    fputs("usage: check-core TEST, which is one of\n", stderr);
    for (int i = 0; i < test_count; i++)
        fprintf(stderr, "  %s\n", tests[i].name);
    return 2;
}
