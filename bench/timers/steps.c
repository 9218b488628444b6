/* bench-steps BACKEND: times pipelines on the device, with no codec and no HTTP. BACKEND is "cpu"
 * or the path of a module. harness.h describes the input, whose tasks are steps as in a URL. A part
 * named icc holds the bytes of the picture's profile, and the result is then converted to sRGB. */
#include "ops/pipeline/steps.h"
#include "backend/open.h"
#include "bench/timers/harness.h"
#include "codec/color/space.h"
#include "cpu/runtime/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FvStream *stream;
static FvImage ballast[2]; /* what the head start copies; none on the CPU */

/* Its images come straight from the stream: a run would free an input that an arena held. */
static struct {
    FvPipeline *pipeline;
    FvType type;
    bool floats;
    FvImage copies[BENCH_MAX_RUNS];
    FvDescribedImage parts[BENCH_MAX_PARTS];
    int copy_count, next_copy;
    FvFileColor color;
    FvDescription description;
} job;

static void begin_exec(FvExec *x, FvError *error)
{
    fv_exec_begin(x, stream, NULL, SIZE_MAX, error);
}

static FvImage lasting_copy(FvExec *x, FvImage image, bool as_floats)
{
    FvImage shape = as_floats ? fv_retyped(image, FV_F32) : image;
    void *data = fv_stream_alloc(stream, fv_image_bytes(shape));
    return fv_copy(x, as_floats ? fv_planar(shape, data) : fv_interleaved(shape, data), image);
}

static void load_parts(FvExec *x, const BenchJob *wanted)
{
    int count = job.pipeline->part_count;
    if (count > BENCH_MAX_PARTS) {
        fv_fail(x->error, FV_BAD_REQUEST, "the steps name more than %d parts", BENCH_MAX_PARTS);
        return;
    }
    for (int i = 0; i < count; i++) {
        const char *name = job.pipeline->parts[i];
        FvImage part = strcmp(name, "image") == 0 ? wanted->picture : bench_part(wanted, name);
        if (part.data)
            job.parts[i].image = lasting_copy(x, fv_upload(x, part), false);
    }
}

/* A step is written as planar floats only where another follows it, so an idle one is added. */
static FvPipeline *parse(const BenchJob *wanted, FvError *error)
{
    char *text = NULL;
    if (asprintf(&text, "%s%s", wanted->task, wanted->floats ? "/convert" : "") < 0) {
        fv_fail(error, FV_OUT_OF_MEMORY, "no memory for the steps");
        return NULL;
    }
    FvPipeline *pipeline = fv_pipeline_parse(text, NULL, 0, FV_MAX_STEPS, error);
    free(text);
    return pipeline;
}

static void begin(const BenchJob *wanted, FvError *error)
{
    job.pipeline = parse(wanted, error);
    if (!job.pipeline)
        return;
    job.floats = wanted->floats;
    job.type = wanted->floats ? FV_F32 : wanted->picture.type;
    job.copy_count =
        bench_copy_count(wanted, fv_image_bytes(fv_retyped(wanted->picture, job.type)));

    FvImage icc = bench_part(wanted, "icc");
    FvMetadata metadata = {.profile = {icc.data, fv_image_bytes(icc)}};
    job.description.color = fv_file_color_open(&job.color, &metadata, wanted->picture, NULL);
    job.description.is_bounded = job.description.color != NULL;

    FvExec x;
    begin_exec(&x, error);
    FvImage picture = fv_upload(&x, wanted->picture);
    for (int i = 0; i < job.copy_count; i++)
        job.copies[i] = lasting_copy(&x, picture, job.floats);
    load_parts(&x, wanted);
    fv_exec_end(&x);
}

static FvImage run_once(FvExec *x, FvDeliveryForm form)
{
    FvRun run = {
        .input = {job.copies[job.next_copy++ % job.copy_count], job.description},
        .parts = job.parts,
        .delivery = {.form = form, .type = job.type, .kernel_type = job.type, .keeps_alpha = true},
    };
    run.delivery.to_srgb = job.description.color != NULL;
    return fv_pipeline_run(job.pipeline, x, &run);
}

/* Straight to the back end, so that pacing does not wait for it. */
static void queue_head_start(void)
{
    for (int i = 0; ballast[0].data && i < BENCH_HEAD_START_PASSES; i++)
        stream->device->backend->run->geometry.extend(stream, ballast[0], ballast[1], 0, 0,
                                                      FV_BORDER_ZERO);
}

static double time_batch(int runs, FvError *error)
{
    FvExec x;
    begin_exec(&x, error);
    queue_head_start();
    int first = fv_mark(&x);
    for (int i = 0; i < runs; i++)
        run_once(&x,
                 job.floats && !job.description.color ? FV_DELIVER_NOTHING : FV_DELIVER_NUMBERS);
    int last = fv_mark(&x);
    double seconds = fv_wait(&x) ? fv_seconds_between(&x, first, last) : 0;
    fv_exec_end(&x);
    return seconds;
}

static FvImage result(FvError *error)
{
    FvExec x;
    begin_exec(&x, error);
    FvImage image = run_once(&x, FV_DELIVER_NUMBERS);
    void *host = malloc(fv_image_bytes(image));
    if (host)
        fv_download(&x, host, image);
    else
        fv_fail(error, FV_OUT_OF_MEMORY, "no memory for the result");
    fv_exec_end(&x);
    return fv_interleaved(image, host);
}

static void free_images(const FvImage *images, int count)
{
    FvError ignored = {0};
    FvExec x;
    begin_exec(&x, &ignored);
    for (int i = 0; i < count; i++)
        if (images[i].data)
            fv_stream_free(stream, images[i].data);
    fv_exec_end(&x);
}

static void end(void)
{
    free_images(job.copies, FV_COUNT(job.copies));
    for (int i = 0; i < FV_COUNT(job.parts); i++)
        free_images(&job.parts[i].image, 1);
    fv_pipeline_free(job.pipeline);
    fv_file_color_close(&job.color);
    memset(&job, 0, sizeof job);
}

static void make_ballast(FvError *error)
{
    enum { WIDTH = 8192 };
    int height = (int)(BENCH_HEAD_START_BYTES / sizeof(float) / WIDTH);
    FvImage shape = fv_shape(WIDTH, height, 1, FV_F32);
    FvExec x;
    begin_exec(&x, error);
    for (int i = 0; i < FV_COUNT(ballast); i++)
        ballast[i] = fv_planar(shape, fv_stream_alloc(stream, fv_image_bytes(shape)));
    fv_exec_end(&x);
}

static void serve(FvDevice *device, FvError *error)
{
    stream = fv_stream_open(device, false, error);
    if (!stream)
        return;
    if (!device->backend->uses_host_memory)
        make_ballast(error);
    if (!fv_failed(error)) {
        FvDeviceInfo info = {0};
        device->backend->describe(device, &info);
        bench_serve(&(BenchTimer){begin, time_batch, result, end}, info.name);
    }
    free_images(ballast, FV_COUNT(ballast));
    fv_stream_close(stream);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: echo STEPS PICTURE.npy [float] [once] | bench-steps cpu|MODULE\n");
        return 2;
    }
    FvError error = {0};
    const FvBackend *backend =
        strcmp(argv[1], "cpu") == 0 ? fv_cpu_backend() : fv_backend_load(argv[1], &error);
    FvDeviceOptions options = {.compiling = FV_COMPILE_ALWAYS}; /* as a busy daemon has them */
    FvDevice *device = backend ? fv_device_open(backend, &options, 4 * FV_GIB, &error) : NULL;
    if (device) {
        serve(device, &error);
        fv_device_close(device);
    }
    if (fv_failed(&error))
        printf("failed %s\n", error.detail);
    return fv_failed(&error);
}
