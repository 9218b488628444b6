#include "tests/shim/fiber.h"

#include "shim/collectives.h"

#include <sys/mman.h>
#include <ucontext.h>

namespace shim
{
namespace
{

constexpr size_t STACK_BYTES = 256 << 10, GUARD_BYTES = 64 << 10;

char *stack_of(int fiber)
{
    static char *stacks[MAX_FIBERS];
    if (!stacks[fiber]) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
        char *start = (char *)mmap(nullptr, GUARD_BYTES + STACK_BYTES, PROT_NONE, flags, -1, 0);
        if (start == MAP_FAILED ||
            mprotect(start + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE))
            fault("there is no memory for a thread's stack");
        stacks[fiber] = start + GUARD_BYTES;
    }
    return stacks[fiber];
}

} // namespace

#ifdef __x86_64__

/* swapcontext makes a system call; this only exchanges the registers that a call preserves. */
extern "C" void shim_swap_stacks(void ***save, void **load);
asm(R"(
    .pushsection .text
    .globl shim_swap_stacks
    .hidden shim_swap_stacks
    .type shim_swap_stacks, @function
shim_swap_stacks:
    .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .endr
    ret
    .popsection
)");

static void **stack_pointers[MAX_FIBERS + 1];

void fiber_reset(int fiber, void (*entry)())
{
    /* Staggered, or the tops of all stacks would compete for the same lines of the cache. */
    void **top = (void **)(stack_of(fiber) + STACK_BYTES - fiber % 64 * 320);
    *--top = nullptr; /* where a backtrace ends */
    *--top = (void *)entry;
    stack_pointers[fiber] = top - 6;
}

void fiber_switch(int from, int to)
{
    shim_swap_stacks(&stack_pointers[from], stack_pointers[to]);
}

#else

static ucontext_t contexts[MAX_FIBERS + 1];

void fiber_reset(int fiber, void (*entry)())
{
    getcontext(&contexts[fiber]);
    contexts[fiber].uc_stack.ss_sp = stack_of(fiber);
    contexts[fiber].uc_stack.ss_size = STACK_BYTES;
    makecontext(&contexts[fiber], entry, 0);
}

void fiber_switch(int from, int to)
{
    swapcontext(&contexts[from], &contexts[to]);
}

#endif

} // namespace shim
