/* trace-png MODULE ROUNDS FILE...
 *
 * Reads and rewrites PNG files on a back end, and prints a line of JSON for each: whether the back
 * end's inflate was accepted, which a reply cannot show, and each stage's least milliseconds. */
#include "backend/codec/png_stages.h"
#include "backend/open.h"
#include "codec/codec.h"
#include "core/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef enum { DECODE, INFLATE, UNFILTER, COMPRESS, ENCODE, STAGES } Stage;

static const char *const stage_names[STAGES] = {"host_decode", "inflate", "unfilter", "compress",
                                                "host_encode"};

static const FvPngStages *real;

static struct Trace {
    double least[STAGES];
    bool accepted;
    size_t written;
} trace;

static void note(Stage stage, double start)
{
    double elapsed = 1000 * (fv_now() - start);
    if (trace.least[stage] == 0 || elapsed < trace.least[stage])
        trace.least[stage] = elapsed;
}

static double drain(FvStream *s)
{
    s->device->backend->wait(s);
    return fv_now();
}

static void inflate(FvStream *s, uint8_t *scanlines, bool *accepted, FvImage shape,
                    const FvPngImageData *data)
{
    double start = drain(s);
    real->inflate(s, scanlines, accepted, shape, data);
    drain(s);
    note(INFLATE, start);
    trace.accepted = *accepted;
}

static void unfilter(FvStream *s, FvImage dst, const uint8_t *scanlines)
{
    double start = drain(s);
    real->unfilter(s, dst, scanlines);
    drain(s);
    note(UNFILTER, start);
}

static void compress(FvStream *s, uint8_t *blocks, FvDeflateResult *result, FvImage src)
{
    double start = drain(s);
    real->compress(s, blocks, result, src);
    drain(s);
    note(COMPRESS, start);
}

static void rewrite(FvStream *stream, FvInput *input, FvSink *sink, FvError *error)
{
    double start = fv_now();
    if (!fv_input_decode(input, NULL, error))
        return;
    note(DECODE, start);
    FvExec x;
    fv_exec_begin(&x, stream, NULL, SIZE_MAX, error);
    fv_sink_store(sink, &x, fv_input_load(input, &x));
    fv_exec_end(&x);
    start = fv_now();
    if (fv_failed(error) || !fv_sink_encode(sink, NULL, error))
        return;
    note(ENCODE, start);
    trace.written = fv_sink_file(sink).size;
}

static void run_once(FvStream *stream, FvBytes file, FvError *error)
{
    FvDevice *device = stream->device;
    FvInput *input = fv_input_open(device, file, &(FvReadOptions){.max_pixels = SIZE_MAX}, error);
    FvSink *sink = input ? fv_sink_open(device, &(FvWriteOptions){0}, input, error) : NULL;
    if (sink)
        rewrite(stream, input, sink, error);
    fv_sink_close(sink);
    fv_input_close(input);
}

static void trace_file(FvStream *stream, const char *path, long rounds, FvError *error)
{
    FILE *file = fopen(path, "rbe");
    struct stat status;
    size_t size = file && fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    uint8_t *bytes = size ? fv_pool_alloc(stream->device->host_pool, size) : NULL;
    if (!bytes || fread(bytes, size, 1, file) != 1)
        fv_fail(error, FV_UNUSABLE, "Cannot read %s.", path);
    if (file)
        fclose(file);

    trace = (struct Trace){0};
    for (long round = 0; round < rounds && !fv_failed(error); round++)
        run_once(stream, (FvBytes){bytes, size}, error);
    fv_pool_free(stream->device->host_pool, bytes);
    printf("{\"read\": %zu, \"written\": %zu, \"accepted\": %s", size, trace.written,
           trace.accepted ? "true" : "false");
    for (int stage = 0; stage < STAGES; stage++)
        printf(", \"%s\": %.3f", stage_names[stage], trace.least[stage]);
    puts("}");
}

static void trace_files(FvDevice *device, char **paths, long rounds, FvError *error)
{
    const FvBackend *backend = device->backend;
    real = backend->png;
    FvPngStages stages = *real;
    stages.inflate = inflate;
    stages.unfilter = unfilter;
    stages.compress = compress;
    FvBackend traced = *backend;
    traced.png = &stages;
    device->backend = &traced;

    FvStream *stream = fv_stream_open(device, false, error);
    for (; *paths && !fv_failed(error); paths++)
        trace_file(stream, *paths, rounds, error);
    fv_stream_close(stream);
    device->backend = backend;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: trace-png MODULE ROUNDS FILE...\n", stderr);
        return 2;
    }
    FvError error = {0};
    const FvBackend *backend = fv_backend_load(argv[1], &error);
    FvDevice *device =
        backend ? fv_device_open(backend, &(FvDeviceOptions){0}, FV_GIB, &error) : NULL;
    if (device) {
        trace_files(device, argv + 3, strtol(argv[2], NULL, 10), &error);
        fv_device_close(device);
    }
    if (fv_failed(&error))
        fprintf(stderr, "%s\n", error.detail);
    return fv_failed(&error);
}
