#include "codec/sandbox/confine.h"

#include <errno.h>
#include <malloc.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

/* A system call that is allowed where (argument & mask) == value. */
typedef struct {
    int number;
    unsigned argument;
    uint64_t mask, value;
} Rule;

#define ALWAYS(name) ((Rule){.number = SCMP_SYS(name)})
#define WHERE(name, index, wanted) ((Rule){SCMP_SYS(name), index, UINT32_MAX, wanted})
#define NO_CODE(name) ((Rule){SCMP_SYS(name), 2, PROT_EXEC, 0})

static int allow(scmp_filter_ctx filter, const Rule *rules, int count)
{
    int result = 0;
    for (const Rule *rule = rules; rule < rules + count && result == 0; rule++)
        result =
            seccomp_rule_add(filter, SCMP_ACT_ALLOW, rule->number, rule->mask != 0,
                             SCMP_CMP(rule->argument, SCMP_CMP_MASKED_EQ, rule->mask, rule->value));
    return result;
}

/* Gives an errno, or 0. A trap ends the whole process on every kernel, since no handler can be set.
 */
static int load_filter(void)
{
    const Rule rules[] = {
        /* Calls and answers. */
        WHERE(recvmsg, 0, FV_HELPER_SOCKET),
        WHERE(write, 0, FV_HELPER_SOCKET),
        ALWAYS(close),
        ALWAYS(exit_group),
        ALWAYS(restart_syscall),
        /* Memory. */
        ALWAYS(brk),
        NO_CODE(mmap),
        NO_CODE(mprotect),
        ALWAYS(mremap),
        ALWAYS(munmap),
        WHERE(madvise, 2, MADV_HUGEPAGE),
        WHERE(madvise, 2, MADV_DONTNEED),
        /* pthread_once, time, qsort, and the seed of a hash table. */
        ALWAYS(futex),
        ALWAYS(clock_gettime),
        ALWAYS(gettimeofday),
        ALWAYS(time),
        ALWAYS(sysinfo),
        ALWAYS(getrandom),
        /* abort and its message. */
        WHERE(write, 0, STDERR_FILENO),
        WHERE(writev, 0, STDERR_FILENO),
        ALWAYS(rt_sigprocmask),
        ALWAYS(getpid),
        ALWAYS(gettid),
        WHERE(tgkill, 0, getpid()),
    };
    const Rule for_sanitizers[] = {ALWAYS(madvise), ALWAYS(sigaltstack), ALWAYS(sched_yield)};

    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_TRAP);
    if (!filter)
        return ENOTSUP;
    int result = allow(filter, rules, FV_COUNT(rules));
    if (result == 0)
        result = allow(filter, for_sanitizers, IS_SANITIZED ? FV_COUNT(for_sanitizers) : 0);
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    return result == 0 ? 0 : ENOTSUP; /* what libseccomp leaves in errno misleads */
}

/* 0 after a failure. */
static size_t mapped_size(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    bool was_read = fgets(line, sizeof line, file);
    fclose(file);
    return was_read ? strtoull(line, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) : 0;
}

FvGreeting fv_confine(void)
{
    /* A supervisor or a terminal signals the whole group, and the daemon drains before it ends. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGSYS, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "fovea-helper");
    tzset();
    mallinfo2(); /* starts glibc's allocator, which reads sysfs, where a sanitizer's took its place
                  */
    FvGreeting greeting = {.mapped_size = mapped_size()};

    prctl(PR_SET_DUMPABLE, 0); /* a core dump is slow, and would put a client's image on disk */
    close(STDOUT_FILENO);
    closefrom(IS_SANITIZED ? STDERR_FILENO + 1 : STDERR_FILENO);
    greeting.failure = greeting.mapped_size ? load_filter() : ENOENT;
    return greeting;
}
