/* Holds every primitive of a back-end module against the CPU's, on seeded random cases. */
#include "backend/open.h"
#include "core/clock.h"
#include "core/parallel.h"
#include "cpu/runtime/cpu.h"
#include "tests/backend/checks.h"
#include "tests/backend/restart.h"

#include <getopt.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: check-primitives MODULE.so [options]\n"
    "  --quick        few and small cases, for the shim and for sanitizers\n"
    "  --filter NAME  only this primitive; may be a list, such as box,rank\n"
    "  --seed N       other random cases (default 1)\n"
    "  --case N       only this case of each primitive, printed in full\n"
    "  --from NAME    begin at this primitive\n";

typedef struct {
    const char *name;
    void (*check)(Case *c);
    int quick_cases, full_cases;
} Primitive;

static const Primitive primitives[] = {
    {"map", check_map, 72, 288},
    {"compiled_map", check_compiled_map, 16, 64},
    {"extend", check_extend, 45, 150},
    {"separable", check_separable, 117, 468},
    {"box", check_box, 66, 264},
    {"correlate", check_correlate, 87, 261},
    {"rank", check_rank, 72, 288},
    {"resample", check_resample, 60, 210},
    {"moments", check_moments, 30, 90},
    {"min_max_loc", check_min_max_loc, 30, 90},
    {"histogram", check_histogram, 30, 90},
    {"label", check_label, 45, 180},
    {"marked_components", check_marked_components, 45, 180},
    {"enforce_connectivity", check_enforce_connectivity, 30, 120},
    {"slic_assign", check_slic_assign, 18, 72},
    {"region_stats", check_region_stats, 36, 108},
    {"prefix_sum", check_prefix_sum, 36, 144},
    {"compact", check_compact, 30, 120},
    {"prominence", check_prominence, 24, 90},
    {"clahe_histograms", check_clahe_histograms, 24, 90},
    {"clahe_lookup", check_clahe_lookup, 24, 90},
    {"lookup", check_lookup, 36, 108},
    {"warp", check_warp, 36, 108},
    {"bilateral", check_bilateral, 36, 108},
    {"nlmeans", check_nlmeans, 15, 90},
    {"distance", check_distance, 36, 108},
    {"lower_envelope", check_lower_envelope, 12, 48},
    {"disk_morphology", check_disk_morphology, 24, 96},
    {"reconstruct", check_reconstruct, 24, 96},
    {"watershed", check_watershed, 24, 96},
    {"thin", check_thin, 24, 96},
    {"trace_contours", check_trace_contours, 24, 96},
    {"hough", check_hough, 24, 96},
    {"ridges", check_ridges, 12, 96},
    {"biharmonic_step", check_biharmonic_step, 24, 96},
    {"rfft", check_rfft, 32, 160},
    {"irfft", check_irfft, 32, 160},
    {"filter_spectrum", check_filter_spectrum, 18, 45},
    {"fourier_filter", check_fourier_filter, 32, 160},
    {"dft_rows", check_dft_rows, 15, 90},
    {"dft", check_dft, 32, 200},
};

enum { LARGE_CASES = MANY_TILES - FULL, FAILURES_SHOWN = 4 };

typedef struct {
    const char *module, *filter, *from;
    int seed, only_case;
    bool quick;
    FvStream *reference_stream, *module_stream, *compiling_stream;
} Session;

static uint64_t seed_of(const Session *session, const Primitive *primitive, int index)
{
    Case mixer = {.random = (uint64_t)session->seed << 32 | (uint32_t)index};
    for (const char *letter = primitive->name; *letter; letter++)
        mixer.random = draw_bits(&mixer) + (uint8_t)*letter;
    return draw_bits(&mixer);
}

static Scale scale_of(const Session *session, const Primitive *primitive, int index)
{
    if (session->quick)
        return QUICK;
    if (index < primitive->full_cases)
        return FULL;
    /* The seed decides which form meets which large size. */
    return (Scale)(FULL_HD + (index + session->seed + LARGE_CASES - 1) % LARGE_CASES);
}

/* False if the case failed. */
static bool run_case(const Session *session, const Primitive *primitive, int index,
                     Closeness *closeness, bool show_failure)
{
    Case c = {.index = index,
              .scale = scale_of(session, primitive, index),
              .random = seed_of(session, primitive, index),
              .reference = session->reference_stream,
              .module = session->module_stream,
              .repeated = primitive->check == check_compiled_map ? session->compiling_stream
                                                                 : session->module_stream,
              .closeness = closeness};
    char title[128];
    snprintf(title, sizeof title, "--filter %s --seed %d --case %d%s", primitive->name,
             session->seed, index, session->quick ? " --quick" : "");
    bool is_last = primitive == &primitives[FV_COUNT(primitives) - 1];
    watch_case(title, c.notes, is_last ? NULL : primitive[1].name);
    primitive->check(&c);
    if (c.device_lost)
        restart(c.failure.detail);
    watch_nothing();

    bool failed = fv_failed(&c.failure);
    if ((failed && show_failure) || session->only_case >= 0)
        printf("  %s\n%s    %s\n", title, c.notes, failed ? c.failure.detail : "right");
    end_case(&c);
    return !failed;
}

static bool run_primitive(const Session *session, const Primitive *primitive)
{
    int first = 0, failures = 0;
    int end = session->quick ? primitive->quick_cases : primitive->full_cases + LARGE_CASES;
    if (session->only_case >= 0) {
        first = session->only_case;
        end = first + 1;
    }
    Closeness closeness = {0};
    double start = fv_now();
    for (int index = first; index < end; index++)
        failures += !run_case(session, primitive, index, &closeness, failures < FAILURES_SHOWN);

    /* One level is allowed for ties; truncation in place of rounding would hide behind that. */
    double off_by_one = (double)closeness.bytes_off_by_one / (double)FV_MAX(closeness.bytes, 1);
    bool biased = session->only_case < 0 && off_by_one > 0.2;
    printf("%-6s %-20s %3d of %3d cases right, %5.2f s; float error %3.0f%% of the tolerance, "
           "%.2f%% of bytes a level off%s; scratch %.0f%% of the stated\n",
           failures || biased ? "FAILED" : "ok", primitive->name, end - first - failures,
           end - first, fv_now() - start, 100 * closeness.worst, 100 * off_by_one,
           biased ? ", which is too many" : "", 100 * closeness.scratch);
    return !failures && !biased;
}

static bool is_listed(const char *list, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = strstr(list, name); at; at = strstr(at + 1, name))
        if ((at == list || at[-1] == ',') && (at[length] == ',' || at[length] == '\0'))
            return true;
    return false;
}

static bool are_primitives(const char *list)
{
    int unknown = 1;
    for (const char *letter = list; *letter; letter++)
        unknown += *letter == ',';
    for (int i = 0; i < FV_COUNT(primitives); i++)
        unknown -= is_listed(list, primitives[i].name);
    if (unknown) {
        fprintf(stderr, "check-primitives: a name in '%s' is none of:", list);
        for (int i = 0; i < FV_COUNT(primitives); i++)
            fprintf(stderr, " %s", primitives[i].name);
        fputc('\n', stderr);
    }
    return !unknown;
}

static bool parse_number(const char *text, int *number)
{
    char *end;
    long value = strtol(text, &end, 10);
    *number = (int)value;
    return end != text && *end == '\0' && value >= 0 && value < INT_MAX / 2;
}

static bool parse_arguments(int argc, char **argv, Session *session)
{
    static const struct option options[] = {
        {"quick", no_argument, NULL, 'q'},      {"filter", required_argument, NULL, 'f'},
        {"seed", required_argument, NULL, 's'}, {"case", required_argument, NULL, 'c'},
        {"from", required_argument, NULL, 'b'}, {0}};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'q')
            session->quick = true;
        else if (option == 'f')
            session->filter = optarg;
        else if (option == 'b')
            session->from = optarg;
        else if (option == '?' ||
                 !parse_number(optarg, option == 's' ? &session->seed : &session->only_case))
            return false;
    }
    session->module = argv[optind];
    return optind == argc - 1 && (!session->filter || are_primitives(session->filter)) &&
           (!session->from || are_primitives(session->from));
}

/* The CPU's scratch grows with its threads, so it gets several on any machine. */
static FvStream *open_stream(const FvBackend *backend, FvCompiling compiling, FvError *error)
{
    FvDeviceOptions options = {.threads = FV_MAX(fv_core_count(), 8), .compiling = compiling};

    FvDevice *device = backend ? fv_device_open(backend, &options, FV_GIB, error) : NULL;
    return device ? fv_stream_open(device, false, error) : NULL;
}

static void close_stream(FvStream *stream)
{
    FvDevice *device = stream->device;
    fv_stream_close(stream);
    fv_device_close(device);
}

static int run_primitives(const Session *session)
{
    int ran = 0, failed = 0;
    bool begun = !session->from;
    for (int i = 0; i < FV_COUNT(primitives); i++) {
        begun = begun || strcmp(primitives[i].name, session->from) == 0;
        if (!begun || (session->filter && !is_listed(session->filter, primitives[i].name)))
            continue;
        ran++;
        failed += !run_primitive(session, &primitives[i]);
    }
    if (was_restarted())
        return 1;
    if (ran == 0)
        fprintf(stderr, "check-primitives: --from leaves no primitive to check\n");
    return ran == 0 ? 2 : failed > 0;
}

int main(int argc, char **argv)
{
    Session session = {.seed = 1, .only_case = -1};
    if (!parse_arguments(argc, argv, &session)) {
        fputs(usage, stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* Keeps freed memory, since faulting it in anew would take most of a large case's time. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    prepare_restart(argc, argv);

    FvError error = {0};
    session.reference_stream = open_stream(fv_cpu_backend(), FV_COMPILE_NEVER, &error);
    const FvBackend *module = fv_backend_load(session.module, &error);
    session.module_stream = open_stream(module, FV_COMPILE_NEVER, &error);
    session.compiling_stream = open_stream(module, FV_COMPILE_ALWAYS, &error);
    if (!session.reference_stream || !session.module_stream || !session.compiling_stream) {
        fprintf(stderr, "check-primitives: %s\n", error.detail);
        return 2;
    }
    FvDeviceInfo info = {0};
    FvDevice *device = session.module_stream->device;
    device->backend->describe(device, &info);
    printf("%s on %s against the CPU, seed %d\n", device->backend->name, info.name, session.seed);

    int status = run_primitives(&session);
    close_stream(session.compiling_stream);
    close_stream(session.module_stream);
    close_stream(session.reference_stream);
    return status;
}
