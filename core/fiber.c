#include "core/fiber.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

/* Sanitizers must be told of each change of stack. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define WITH_ASAN(call) call
#else
#define WITH_ASAN(call)
#endif
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define WITH_TSAN(call) call
#else
#define WITH_TSAN(call)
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
    WITH_ASAN(__sanitizer_start_switch_fiber(&from->asan_frames, to->stack, to->stack_bytes));
    WITH_TSAN(__tsan_switch_to_fiber(to->tsan_state, 0));
    swapcontext(&from->registers, &to->registers);
    WITH_ASAN(__sanitizer_finish_switch_fiber(from->asan_frames, &to->stack, &to->stack_bytes));
}

static void enter(void)
{
    FvFiber *fiber = resumed;
    WITH_ASAN(
        __sanitizer_finish_switch_fiber(NULL, &fiber->outside.stack, &fiber->outside.stack_bytes));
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
    WITH_TSAN(fiber->inside.tsan_state = __tsan_create_fiber(0));
    prepare(&fiber->inside.registers, stack);
    return fiber;
}

void fv_fiber_destroy(FvFiber *fiber)
{
    WITH_TSAN(__tsan_destroy_fiber(fiber->inside.tsan_state));
    WITH_ASAN(ASAN_UNPOISON_MEMORY_REGION(fiber->inside.stack, STACK_BYTES));
    munmap((void *)fiber->inside.stack, STACK_BYTES);
    free(fiber);
}

void fv_fiber_resume(FvFiber *fiber)
{
    resumed = fiber;
    WITH_TSAN(fiber->outside.tsan_state = __tsan_get_current_fiber());
    switch_sides(&fiber->outside, &fiber->inside);
}

void fv_fiber_pause(FvFiber *fiber)
{
    switch_sides(&fiber->inside, &fiber->outside);
}
