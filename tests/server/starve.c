/* Linked into fovead-starved. From SIGUSR1 until SIGUSR2, about one in a hundred of the allocations
 * in the project's own code and in jansson fails. */
#include "core/pool.h"

#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_bool starving;

static _Thread_local bool spared;

static bool fails(void)
{
    static atomic_ullong calls;
    if (!starving || spared || (++calls * 0x9e3779b97f4a7c15ULL >> 32) % 101 != 0)
        return false;
    errno = ENOMEM;
    return true;
}

/* CMakeLists.txt has the linker send each of these here. */
#define WRAP(name, parameters, arguments)                \
    void *__real_##name parameters;                      \
    void *__wrap_##name parameters;                      \
    void *__wrap_##name parameters                       \
    {                                                    \
        return fails() ? NULL : __real_##name arguments; \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *memory, size_t size), (memory, size))
WRAP(strdup, (const char *text), (text))
WRAP(fv_pool_alloc, (FvPool * pool, size_t size), (pool, size))

json_t *__real_json_loads(const char *text, size_t flags, json_error_t *error);
json_t *__wrap_json_loads(const char *text, size_t flags, json_error_t *error);

/* It fails as a whole, since jansson's scanner does not check its own allocations. */
json_t *__wrap_json_loads(const char *text, size_t flags, json_error_t *error)
{
    if (fails())
        return NULL;
    spared = true;
    json_t *value = __real_json_loads(text, flags, error);
    spared = false;
    return value;
}

static void switch_over(int signal_number)
{
    static const char said[] = "starve: ended\n";
    starving = signal_number == SIGUSR1;
    if (!starving && write(STDERR_FILENO, said, sizeof said - 1) < 0)
        abort();
}

__attribute__((constructor)) static void install(void)
{
    json_set_alloc_funcs(__wrap_malloc, free);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = switch_over, .sa_flags = SA_RESTART},
              NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = switch_over, .sa_flags = SA_RESTART},
              NULL);
}
