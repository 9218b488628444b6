#include "core/fiber.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

/* Sanitizers must be told of each change of stack. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define __sanitizer_start_switch_fiber(...) ((void)0)  // NOLINT(*-reserved-identifier)
#define __sanitizer_finish_switch_fiber(...) ((void)0) // NOLINT(*-reserved-identifier)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
#endif
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_create_fiber(flags) NULL              // NOLINT(*-reserved-identifier)
#define __tsan_get_current_fiber() NULL              // NOLINT(*-reserved-identifier)
#define __tsan_switch_to_fiber(fiber, how) ((void)0) // NOLINT(*-reserved-identifier)
#define __tsan_destroy_fiber(fiber) ((void)0)        // NOLINT(*-reserved-identifier)
#endif

/* The least that glibc gives a thread by default. Only the pages that are touched take memory. */
#define STACK_BYTES (2 * FV_MIB)
#define GUARD_BYTES (64 * FV_KIB)

/* The fiber, or whoever resumed it. */
typedef struct {
    ucontext_t registers;
    const void *stack;
    size_t stack_bytes;
    void *asan_frames, *tsan_state;
} Side;

struct FvFiber {
    void (*run)(void *context);
    void *context;
    Side inside, outside;
};

static _Thread_local FvFiber *resumed; /* makecontext can pass only integers */

static void switch_sides(Side *from, Side *to)
{
    __sanitizer_start_switch_fiber(&from->asan_frames, to->stack, to->stack_bytes);
    __tsan_switch_to_fiber(to->tsan_state, 0);
    swapcontext(&from->registers, &to->registers);
    __sanitizer_finish_switch_fiber(from->asan_frames, &to->stack, &to->stack_bytes);
}

static void enter(void)
{
    FvFiber *fiber = resumed;
    __sanitizer_finish_switch_fiber(NULL, &fiber->outside.stack, &fiber->outside.stack_bytes);
    for (;;) {
        fiber->run(fiber->context);
        fv_fiber_pause(fiber);
    }
}

static void prepare(ucontext_t *registers, void *stack)
{
    getcontext(registers);
    registers->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(registers, enter, 0);
}

FvFiber *fv_fiber_create(void (*run)(void *context), void *context)
{
    FvFiber *fiber = malloc(sizeof *fiber);
    void *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (!fiber || stack == MAP_FAILED || mprotect(stack, GUARD_BYTES, PROT_NONE) != 0) {
        if (stack != MAP_FAILED)
            munmap(stack, STACK_BYTES);
        free(fiber);
        return NULL;
    }
    *fiber = (FvFiber){run, context, .inside = {.stack = stack, .stack_bytes = STACK_BYTES}};
    fiber->inside.tsan_state = __tsan_create_fiber(0);
    prepare(&fiber->inside.registers, stack);
    return fiber;
}

void fv_fiber_destroy(FvFiber *fiber)
{
    __tsan_destroy_fiber(fiber->inside.tsan_state);
    ASAN_UNPOISON_MEMORY_REGION(fiber->inside.stack, STACK_BYTES);
    munmap((void *)fiber->inside.stack, STACK_BYTES);
    free(fiber);
}

void fv_fiber_resume(FvFiber *fiber)
{
    resumed = fiber;
    fiber->outside.tsan_state = __tsan_get_current_fiber();
    switch_sides(&fiber->outside, &fiber->inside);
}

void fv_fiber_pause(FvFiber *fiber)
{
    switch_sides(&fiber->inside, &fiber->outside);
}
