#include "codec/sandbox/confine.h"

#include "core/parallel.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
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

static int add(scmp_filter_ctx filter, uint32_t action, const Rule *rules, int count)
{
    int result = 0;
    for (const Rule *rule = rules; rule < rules + count && result == 0; rule++)
        result =
            seccomp_rule_add(filter, action, rule->number, rule->mask != 0,
                             SCMP_CMP(rule->argument, SCMP_CMP_MASKED_EQ, rule->mask, rule->value));
    return result;
}

/* Gives a negative errno, or 0. */
static int add_library_rules(scmp_filter_ctx filter)
{
    const Rule for_threads[] = {
        {SCMP_SYS(clone), 0, CLONE_THREAD, CLONE_THREAD},
        ALWAYS(set_robust_list),
        ALWAYS(rseq),
        ALWAYS(exit),
        ALWAYS(sigaltstack),
        ALWAYS(sched_yield),
        WHERE(prctl, 0, PR_SET_NAME),
    };
    /* These succeed without running: cairo asks whether a font exists, which is in memory. */
    const Rule for_fonts[] = {ALWAYS(access), ALWAYS(faccessat)};
    /* A filter cannot see clone3's flags. The C library then falls back on clone. */
    int result = add(filter, SCMP_ACT_ERRNO(ENOSYS), &ALWAYS(clone3), 1);
    if (result == 0)
        result = add(filter, SCMP_ACT_ALLOW, for_threads, FV_COUNT(for_threads));
    if (result == 0)
        result = add(filter, SCMP_ACT_ERRNO(0), for_fonts, FV_COUNT(for_fonts));
    return result == 0 ? seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1) : result;
}

/* Gives an errno, or 0. A trap ends the whole process on every kernel, since no handler can be set.
 */
static int load_filter(bool has_library)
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
    /* ThreadSanitizer has a thread of its own, which would spin if it could not sleep. */
    const Rule for_sanitizers[] = {ALWAYS(madvise), ALWAYS(sigaltstack), ALWAYS(sched_yield),
                                   ALWAYS(sched_getaffinity), ALWAYS(nanosleep)};

    scmp_filter_ctx filter = seccomp_init(has_library ? SCMP_ACT_ERRNO(EACCES) : SCMP_ACT_TRAP);
    if (!filter)
        return ENOTSUP;
    int result = add(filter, SCMP_ACT_ALLOW, rules, FV_COUNT(rules));
    if (result == 0)
        result = add(filter, SCMP_ACT_ALLOW, for_sanitizers,
                     IS_SANITIZED ? FV_COUNT(for_sanitizers) : 0);
    if (result == 0 && has_library)
        result = add_library_rules(filter);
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

static void *do_nothing(void *nothing)
{
    return nothing;
}

static void idle(void *context, int index, int worker)
{
    (void)context, (void)index, (void)worker;
}

void fv_prepare_threads(void)
{
    mallopt(M_ARENA_MAX, 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, FV_MIB);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    pthread_t first; /* for which the C library sets a signal's handler */
    if (pthread_create(&first, NULL, do_nothing, NULL) == 0)
        pthread_join(first, NULL);
    /* The pool's workers stay, so their stacks must not count against a call's limit. */
    fv_parallel_for(fv_parallel_width(), idle, NULL);
}

/* Libraries do not check every allocation, and at the limit the stack cannot grow either. */
static void end_after_crash(int number)
{
    (void)number;
    /* Not _exit, around which a sanitizer makes calls that the filter forbids. */
    syscall(SYS_exit_group, errno == ENOMEM ? FV_HELPER_OUT_OF_MEMORY : EXIT_FAILURE);
}

static void catch_crashes(void)
{
    static char stack[64 * FV_KIB];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = end_after_crash, .sa_flags = SA_ONSTACK};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGABRT, &action, NULL);
    /* A helper that a batch's parallel loop has started inherits its mask, which blocks all. */
    sigset_t crashes;
    sigemptyset(&crashes);
    sigaddset(&crashes, SIGSEGV);
    sigaddset(&crashes, SIGABRT);
    pthread_sigmask(SIG_UNBLOCK, &crashes, NULL);
}

FvGreeting fv_confine(bool has_library)
{
    /* A supervisor or a terminal signals the whole group, and the daemon drains before it ends. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGSYS, SIG_DFL);
    catch_crashes();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "fovea-helper");
    tzset();
    mallinfo2(); /* starts glibc's allocator, which reads sysfs, where a sanitizer's took its place
                  */
    FvGreeting greeting = {.mapped_size = mapped_size()};

    prctl(PR_SET_DUMPABLE, 0); /* a core dump is slow, and would put a client's image on disk */
    close(STDOUT_FILENO);
    closefrom(IS_SANITIZED ? STDERR_FILENO + 1 : STDERR_FILENO);
    greeting.failure = greeting.mapped_size ? load_filter(has_library) : ENOENT;
    return greeting;
}
