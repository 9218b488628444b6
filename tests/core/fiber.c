#include "core/fiber.h"
#include "tests/core/unit.h"

#include <setjmp.h>
#include <string.h>

typedef struct {
    FvFiber *fiber;
    char first, **trace;
} Writer;

/* As libjpeg does when it fails, it leaves a frame by a jump. */
static void write_two_letters(void *context)
{
    Writer *writer = context;
    jmp_buf escape;
    *(*writer->trace)++ = writer->first;
    if (setjmp(escape) == 0) {
        fv_fiber_pause(writer->fiber);
        longjmp(escape, 1);
    }
    *(*writer->trace)++ = (char)(writer->first + 1);
}

TEST(fibers_take_turns_and_begin_anew_once_they_have_returned)
{
    char trace[16] = "", *end = trace;
    Writer writers[] = {{NULL, 'a', &end}, {NULL, 'X', &end}};
    for (int i = 0; i < 2; i++)
        writers[i].fiber = fv_fiber_create(write_two_letters, &writers[i]);
    for (int turn = 0; turn < 8; turn++)
        fv_fiber_resume(writers[turn % 2].fiber);
    CHECK(strcmp(trace, "aXbYaXbY") == 0);
    for (int i = 0; i < 2; i++)
        fv_fiber_destroy(writers[i].fiber);
}
