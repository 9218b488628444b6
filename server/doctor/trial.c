/* Real work on a device: a small job, and copies across the bus. */
#include "core/clock.h"
#include "server/doctor/checks.h"
#include "server/stages/job.h"

#include <math.h>
#include <string.h>

/* None of these changes the mean. The last two use the FFT library. */
#define STEPS "gaussian:sigma=2/box:radius=2/fft/ifft"
#define HEADER "P5 128 96 255\n"
#define TOLERANCE 1e-4
#define BUS_BYTES (64 * FV_MIB)
#define SLOW_BUS 2e9 /* bytes a second; half of what four lanes of PCIe 3 carry */
enum { PIXELS = 128 * 96 };

static bool run_job(FvDevice *device, FvBytes file, float result[PIXELS], FvError *error)
{
    FvJob job = {
        .spec = {.body = file, .read = {.max_pixels = PIXELS * 16, .page = FV_ONLY_PAGE}},
        .context = &(FvDeviceContext){.device = device},
    };
    FvStream *stream = fv_stream_open(device, false, &job.error);
    FvChain chain = {"", NULL, fv_pipeline_parse(STEPS, NULL, 0, FV_MAX_STEPS, &job.error), true};
    job.spec.outputs[0].write.format = FV_FORMAT_NPY;
    fv_job_spec_settle(&job.spec, &chain, 1, &job.error);
    if (!fv_failed(&job.error))
        fv_job_plan(&job);
    if (!fv_failed(&job.error))
        fv_job_decode(&job);
    if (!fv_failed(&job.error))
        fv_job_compute(&job, stream);
    if (!fv_failed(&job.error))
        fv_job_encode(&job);
    size_t size = PIXELS * sizeof(float);
    if (!fv_failed(&job.error))
        memcpy(result, job.reply.data + job.reply.size - size, size); /* NPY ends with them */
    *error = job.error;
    fv_job_clear(&job);
    fv_stream_close(stream);
    return !fv_failed(error);
}

void fv_try_job(FvChecks *checks, FvDevice *device, FvDevice *reference)
{
    uint8_t file[sizeof HEADER - 1 + PIXELS] = HEADER, *pixels = file + strlen(HEADER);
    for (int i = 0; i < PIXELS; i++)
        pixels[i] = (uint8_t)(i * i / 97);
    float result[PIXELS] = {0}, expected[PIXELS] = {0};
    FvBytes bytes = {file, sizeof file};
    FvError error = {0};
    if (!run_job(device, bytes, result, &error) ||
        (reference && !run_job(reference, bytes, expected, &error))) {
        fv_check_add(checks, "job", FV_CHECK_FAILED, NULL, "%s", error.detail);
        return;
    }
    double drift = 0, worst = 0;
    for (int i = 0; i < PIXELS; i++) {
        drift += (result[i] - pixels[i] / 255.0) / PIXELS;
        worst = fmax(worst, reference ? fabsf(result[i] - expected[i]) : 0);
    }
    if (!(fabs(drift) < TOLERANCE) || worst > TOLERANCE)
        fv_check_add(checks, "job", FV_CHECK_FAILED,
                     "Build again from a clean tree. If it stays, test the GPU's memory.",
                     STEPS " gave a wrong image: off by %.2g.", fmax(worst, fabs(drift)));
    else if (reference)
        fv_check_add(checks, "job", FV_CHECK_OK, NULL, STEPS " is within %.1e of the CPU's result",
                     worst);
    else
        fv_check_add(checks, "job", FV_CHECK_OK, NULL, STEPS " ran on the CPU");
}

/* In bytes a second, at best. */
static double copy_rate(FvStream *stream, void *host, void *gpu, bool upward)
{
    const FvBackend *backend = stream->device->backend;
    double best = 0;
    for (int i = 0; i < 3; i++) {
        double start = fv_now();
        if (upward)
            backend->upload(stream, gpu, host, BUS_BYTES);
        else
            backend->download(stream, host, gpu, BUS_BYTES);
        backend->wait(stream);
        best = fmax(best, BUS_BYTES / (fv_now() - start));
    }
    return best;
}

void fv_measure_bus(FvChecks *checks, FvDevice *device)
{
    FvError error = {0};
    FvStream *stream = fv_stream_open(device, false, &error);
    void *gpu = stream ? fv_stream_alloc(stream, BUS_BYTES) : NULL;
    void *host = gpu ? fv_pool_alloc(device->host_pool, BUS_BYTES) : NULL;
    double up = host ? copy_rate(stream, host, gpu, true) : 0;
    double down = host ? copy_rate(stream, host, gpu, false) : 0;
    bool slow = fmin(up, down) < SLOW_BUS;
    if (!host || fv_failed(&error))
        fv_check_add(checks, "bus", FV_CHECK_WARNING, NULL,
                     "Cannot copy 64 MiB of pinned memory. %s", error.detail);
    else
        fv_check_add(
            checks, "bus", slow ? FV_CHECK_WARNING : FV_CHECK_OK,
            slow ? "See the link's width in `nvidia-smi -q`, and use a slot with more lanes."
                 : NULL,
            "%.1f GB/s to the GPU, %.1f GB/s back", up * 1e-9, down * 1e-9);
    fv_pool_free(device->host_pool, host);
    if (gpu)
        fv_stream_free(stream, gpu);
    fv_stream_close(stream);
}
