/* Times a back end's JPEG stages beside libjpeg, on crops of one picture, and compares their
 * pixels:
 *
 *     bench-jpeg build/fovea-cuda.so PICTURE
 *
 * The sizes at which the two sides cross are the thresholds in codec/jpeg/. */
#include "backend/open.h"
#include "codec/jpeg/decoder.h"
#include "codec/jpeg/encoder.h"
#include "codec/jpeg/pack.h"
#include "codec/jpeg/quality.h"
#include "core/clock.h"

#include <stdlib.h>
#include <string.h>

enum { RUNS = 15, UPLOAD_QUALITY = 89, REPLY_QUALITY = 85 };

typedef struct {
    FvDevice host; /* the same pool, with no stages */
    const FvJpegStages *stages;
    FvStream *stream;
    FvError error;

    FvImage pixels, on_device;
    FvBuffer file, reply;
    FvInput *input; /* of `file`, once libjpeg has decoded it */
    FvBuffer packed;
    FvJpegScan scan;
    bool *accepted;
    size_t *reply_size;
} Bench;

static void require(Bench *b, bool done, const char *what)
{
    if (done && !fv_failed(&b->error))
        return;
    fprintf(stderr, "%s failed. %s\n", what, b->error.detail);
    exit(EXIT_FAILURE);
}

static FvInput *open_on_host(Bench *b, const FvBuffer *file)
{
    FvReadOptions options = {.max_pixels = SIZE_MAX, .page = FV_ONLY_PAGE};
    FvInput *input =
        fv_input_open(&b->host, (FvBytes){file->data, file->size}, &options, &b->error);
    require(b, input && fv_input_decode(input, NULL, &b->error), "libjpeg's decoding");
    return input;
}

static void decode_on_host(Bench *b)
{
    fv_input_close(b->input);
    b->input = open_on_host(b, &b->file);
}

static void wait_for_device(Bench *b)
{
    b->stream->device->backend->wait(b->stream);
}

static void pack_scan(Bench *b)
{
    FvJpegHostDecoder decoder = {0};
    FvInput input = {.device = &b->host, .file = b->input->file, .options = b->input->options};
    require(b,
            fv_jpeg_read_header(&decoder, &input, &b->error) &&
                fv_jpeg_plan_scan(&b->scan, &decoder.info, decoder.scan.size) &&
                fv_buffer_reserve(&b->packed, fv_jpeg_packed_bytes(&b->scan), &b->error) &&
                fv_jpeg_pack_scan(&b->scan, &decoder.info, decoder.scan, b->packed.data),
            "Packing");
    fv_jpeg_close_decoder(&decoder);
}

static void decode_on_device(Bench *b)
{
    b->stages->decode(b->stream, b->on_device, &b->scan, b->accepted);
    wait_for_device(b);
    require(b, *b->accepted, "The stage's decoding");
}

static void encode_on_host(Bench *b)
{
    FvJpegSettings settings = fv_jpeg_settings(REPLY_QUALITY, b->pixels.channels, false);
    b->reply.size = 0;
    fv_jpeg_encode_on_host(&b->reply, b->input->stored, &settings, NULL, &b->error);
}

/* Into the room that libjpeg's file had. Ours lacks the headers. */
static void encode_on_device(Bench *b)
{
    FvJpegSettings settings = fv_jpeg_settings(REPLY_QUALITY, b->pixels.channels, false);
    b->stages->encode(b->stream, b->reply.data, b->reply.capacity, b->reply_size, b->on_device,
                      &settings);
    wait_for_device(b);
    b->reply.size = *b->reply_size;
    require(b, b->reply.size <= b->reply.capacity, "The stage's encoding");
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_time(Bench *b, const char *name, void (*task)(Bench *))
{
    double times[RUNS];
    for (int i = 0; i < RUNS; i++) {
        double start = fv_now();
        task(b);
        times[i] = (fv_now() - start) * 1e3;
    }
    qsort(times, RUNS, sizeof *times, by_value);
    printf("  %-24s %8.3f ms, slowest %.3f\n", name, times[RUNS / 2], times[RUNS - 1]);
}

static void print_difference(const char *name, const uint8_t *samples, FvImage reference)
{
    size_t count = fv_sample_count(reference), sum = 0;
    int most = 0;
    for (size_t i = 0; i < count; i++) {
        int difference = abs(samples[i] - ((const uint8_t *)reference.data)[i]);
        sum += (size_t)difference;
        most = FV_MAX(most, difference);
    }
    printf("  %-24s %8.3f levels, most %d\n", name, (double)sum / (double)count, most);
}

static void measure_encoder(Bench *b, const char *name, void (*encode)(Bench *))
{
    print_time(b, name, encode);
    printf("    its file               %8zu bytes\n", b->reply.size);
}

static void measure(Bench *b, FvImage crop)
{
    size_t size = fv_image_bytes(crop), row_bytes = size / (size_t)crop.height;
    b->pixels = fv_interleaved(crop, fv_take_memory(b->host.host_pool, size, &b->error));
    b->on_device = fv_interleaved(crop, fv_stream_alloc(b->stream, size));
    require(b, true, "Allocating");
    for (int y = 0; y < crop.height; y++)
        memcpy((uint8_t *)b->pixels.data + y * row_bytes, (uint8_t *)crop.data + y * crop.y_stride,
               row_bytes);
    b->file.size = 0;
    FvJpegSettings settings = fv_jpeg_settings(UPLOAD_QUALITY, crop.channels, false);
    fv_jpeg_encode_on_host(&b->file, b->pixels, &settings, NULL, &b->error);

    printf("%d by %d, %zu bytes\n", crop.width, crop.height, b->file.size);
    print_time(b, "decode, libjpeg", decode_on_host);
    print_time(b, "pack the scan", pack_scan);
    print_time(b, "decode, stage", decode_on_device);
    b->stream->device->backend->download(b->stream, b->pixels.data, b->on_device.data, size);
    wait_for_device(b);
    print_difference("  from libjpeg's", b->pixels.data, b->input->stored);
    measure_encoder(b, "encode, libjpeg", encode_on_host);
    measure_encoder(b, "encode, stage", encode_on_device);
    fv_stream_free(b->stream, b->on_device.data);
    fv_pool_free(b->host.host_pool, b->pixels.data);
}

static FvImage read_picture(Bench *b, const char *path)
{
    FvBuffer file = {.pool = b->host.host_pool};
    FILE *input = fopen(path, "rb");
    require(b, input, "Opening the picture");
    uint8_t block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, input));)
        fv_buffer_append(&file, block, size, &b->error);
    fclose(input);
    FvImage picture = open_on_host(b, &file)->stored;
    require(b, picture.type == FV_U8 && picture.alpha == FV_NO_ALPHA, "Reading 8-bit gray or RGB");
    return picture;
}

int main(int argc, char **argv)
{
    static const int sizes[][2] = {{192, 128},  {320, 200},   {511, 287},
                                   {1024, 576}, {1920, 1080}, {3840, 2160}};
    static const FvBackend no_stages = {.uses_host_memory = true};
    static Bench bench;
    Bench *b = &bench;
    require(b, argc == 3, "Finding the arguments MODULE and PICTURE");
    const FvBackend *backend = fv_backend_load(argv[1], &b->error);
    FvDevice *device =
        backend ? fv_device_open(backend, &(FvDeviceOptions){0}, FV_GIB, &b->error) : NULL;
    require(b, device && backend->jpeg, "Finding JPEG stages");
    b->host = (FvDevice){.backend = &no_stages, .host_pool = device->host_pool};
    b->stages = backend->jpeg;
    b->stream = fv_stream_open(device, false, &b->error);
    require(b, b->stream, "Opening a stream");
    b->stream->error = &b->error;
    b->accepted = fv_take_memory(device->host_pool, sizeof(bool), &b->error);
    b->reply_size = fv_take_memory(device->host_pool, sizeof(size_t), &b->error);
    b->packed.pool = b->file.pool = b->reply.pool = device->host_pool;

    FvImage picture = read_picture(b, argv[2]);
    for (int i = 0; i < FV_COUNT(sizes); i++)
        if (sizes[i][0] <= picture.width && sizes[i][1] <= picture.height)
            measure(b, fv_window(picture, 0, 0, sizes[i][0], sizes[i][1]));
    fv_stream_close(b->stream);
    return EXIT_SUCCESS;
}
