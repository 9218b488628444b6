/* check-fast-paths MODULE FILE...
 *
 * Decodes each file with its format's library, and with the reader's fast path on the host and on
 * the device. Prints a line of those that took it, and fails if they differ or lack the library. */
#include "backend/open.h"
#include "codec/reader.h"
#include "core/arena.h"
#include "core/parallel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BYTES = 64 << 20, POISON = 0xA5 };

static uint8_t file[MAX_BYTES], expected[MAX_BYTES], found[MAX_BYTES];

static bool by_library(FvInput *input)
{
    bool done = input->reader->decode(input, NULL, &(FvError){0});
    if (done)
        memcpy(expected, input->stored.data, fv_image_bytes(input->stored));
    return done;
}

static bool on_host(FvInput *input, FvError *error)
{
    if (!input->fast.on_host || !fv_input_pixels(input, error))
        return false;
    memset(input->pixels, POISON, fv_image_bytes(input->stored));
    bool done = input->reader->fast_path->decode(input, NULL, error);
    memcpy(found, input->pixels, fv_image_bytes(input->stored));
    return done;
}

static bool on_device(FvInput *input, FvStream *stream, FvError *error)
{
    if (!input->fast.on_device)
        return false;
    size_t size = fv_image_bytes(input->stored);
    FvExec x;
    fv_exec_begin(&x, stream, NULL, MAX_BYTES, error);
    FvImage image = fv_upload(&x, fv_interleaved(input->stored, memset(found, POISON, size)));
    bool done = input->reader->fast_path->load(input, &x, image.data);
    fv_download(&x, found, image);
    fv_exec_end(&x);
    return done;
}

static void compare(const FvInput *input, bool is_sound, const char *name, FvError *error)
{
    printf(" %s", name);
    if (!is_sound || memcmp(found, expected, fv_image_bytes(input->stored)) != 0)
        fv_fail(error, FV_INTERNAL, "The %s does not agree with the library.", name);
}

static void check(FvStream *stream, const char *path, FvError *error)
{
    FILE *opened = fopen(path, "rb");
    if (!opened) {
        fv_fail(error, FV_INTERNAL, "%s cannot be read.", path);
        return;
    }
    FvBytes bytes = {file, fread(file, 1, sizeof file, opened)};
    fclose(opened);
    FvReadOptions options = {.max_pixels = MAX_BYTES / 4, .page = FV_ONLY_PAGE};
    FvInput *input = fv_input_open(stream->device, bytes, &options, &(FvError){0});
    if (input && fv_image_bytes(input->stored) > MAX_BYTES) {
        fv_fail(error, FV_INTERNAL, "%s is too large.", path);
        fv_input_close(input);
        return;
    }
    bool is_sound = input && by_library(input);
    printf("%s", is_sound ? "library" : "none");
    if (input && on_host(input, error))
        compare(input, is_sound, "host", error);
    if (input && on_device(input, stream, error))
        compare(input, is_sound, "device", error);
    putchar('\n');
    fv_input_close(input);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: check-fast-paths MODULE FILE...\n", stderr);
        return 2;
    }
    fv_parallel_set_width(4); /* so few that one video engine is worth using */
    FvError error = {0};
    const FvBackend *backend = fv_backend_load(argv[1], &error);
    FvDevice *device =
        backend ? fv_device_open(backend, &(FvDeviceOptions){0}, FV_GIB, &error) : NULL;
    if (device) {
        FvStream *stream = fv_stream_open(device, false, &error);
        for (int i = 2; i < argc && !fv_failed(&error); i++)
            check(stream, argv[i], &error);
        fv_stream_close(stream);
        fv_device_close(device);
    }
    if (fv_failed(&error))
        printf("%s\n", error.detail);
    return fv_failed(&error);
}
