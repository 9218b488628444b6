/* Gives JPEG files to a back end's decoder and to libjpeg, and prints a word for how each went:
 *
 *     check-jpeg MODULE FILE...
 *
 * Replies cannot show that, since libjpeg steps in unseen. */
#include "backend/codec/jpeg_stages.h"
#include "backend/open.h"
#include "codec/jpeg/decoder.h"
#include "codec/jpeg/pack.h"
#include "codec/jpeg/progressive/index.h"
#include "core/arena.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 8 << 20 };

typedef struct {
    FvStream *stream;
    FvInput input;
    FvJpegHostDecoder host;
    FvJpegScan scan;
    FvJpegIndex index;
    uint8_t *memory; /* for the packed scan or the index, the pixels and the verdict */
} Check;

static const char *compare(Check *check, size_t packed_bytes)
{
    FvImage shape = check->input.stored;
    uint8_t *pixels = check->memory + packed_bytes;
    bool *accepted = (bool *)(pixels + fv_image_bytes(shape));
    FvError error = {0};
    FvExec x;
    fv_exec_begin(&x, check->stream, NULL, SIZE_MAX, &error);
    FvImage image = fv_interleaved(shape, fv_new(&x, shape).data);
    *accepted = true;
    if (check->host.info.progressive_mode)
        x.device->backend->jpeg->decode_progressive(x.stream, image, &check->index.file);
    else
        x.device->backend->jpeg->decode(x.stream, image, &check->scan, accepted);
    fv_download(&x, pixels, image);
    fv_exec_end(&x);
    if (fv_failed(&error))
        return "failed";
    if (!*accepted)
        return "refused";
    if (!fv_jpeg_decode_on_host(&check->host, NULL, &error))
        return "lenient";
    return memcmp(pixels, check->input.pixels, fv_image_bytes(shape)) ? "different" : "exact";
}

static const char *judge(Check *check)
{
    FvError error = {0};
    if (!fv_jpeg_read_header(&check->host, &check->input, &error))
        return "header";
    const struct jpeg_decompress_struct *info = &check->host.info;
    FvBytes data = check->host.scan;
    bool is_progressive = info->progressive_mode;
    if (!(is_progressive ? fv_jpeg_plan_index(&check->index, info, data)
                         : fv_jpeg_plan_scan(&check->scan, info, data.size)))
        return "rare";
    size_t size = is_progressive ? check->index.memory_bytes : fv_jpeg_packed_bytes(&check->scan);
    size_t with_pixels = size + fv_image_bytes(check->input.stored) + 1;
    check->memory = fv_pool_alloc(check->input.device->host_pool, with_pixels);
    if (!check->memory)
        return "failed";
    memset(check->memory, 0xa5, with_pixels);
    if (is_progressive)
        return fv_jpeg_build_index(&check->index, info, check->memory, NULL) ? compare(check, size)
                                                                             : "refused";
    return fv_jpeg_pack_scan(&check->scan, info, data, check->memory) ? compare(check, size)
                                                                      : "markers";
}

static void check_file(FvStream *stream, const char *path)
{
    static uint8_t bytes[MAX_FILE_BYTES];
    FvInput input = {.device = stream->device, .options.max_pixels = SIZE_MAX, .shrink = 1};
    FILE *file = fopen(path, "rb");
    if (file) {
        input.file = (FvBytes){bytes, fread(bytes, 1, sizeof bytes, file)};
        fclose(file);
    }
    Check check = {.stream = stream, .input = input};
    puts(judge(&check));
    fv_jpeg_close_index(&check.index);
    fv_jpeg_close_decoder(&check.host);
    fv_pool_free(stream->device->host_pool, check.memory);
    fv_pool_free(stream->device->host_pool, check.input.pixels);
    free(check.input.profile_copy);
}

int main(int argc, char **argv)
{
    FvError error = {0};
    const FvBackend *backend = argc > 1 ? fv_backend_load(argv[1], &error) : NULL;
    FvDevice *device =
        backend ? fv_device_open(backend, &(FvDeviceOptions){0}, FV_GIB, &error) : NULL;
    FvStream *stream = device ? fv_stream_open(device, false, &error) : NULL;
    if (!stream) {
        fprintf(stderr, "usage: check-jpeg MODULE FILE...\n%s\n", error.detail);
        return EXIT_FAILURE;
    }
    for (int i = 2; i < argc; i++)
        check_file(stream, argv[i]);
    fv_stream_close(stream);
    fv_device_close(device);
    return EXIT_SUCCESS;
}
