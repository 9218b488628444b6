/* Encodes interleaved 8-bit samples from the standard input with a back end's VP8 encoder:
 *
 *     check-webp MODULE WIDTH HEIGHT CHANNELS QUALITY > FRAME
 *
 * It fails unless the plain encoder gives the same bytes, and libwebp decodes those to just what
 * that encoder had reconstructed. Replies show neither. */
#include "backend/codec/webp_stages.h"
#include "backend/open.h"
#include "core/arena.h"
#include "tests/gpu/plain_vp8.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <webp/decode.h>

namespace
{

std::vector<uint8_t> encode_on_device(FvStream *stream, FvImage image, int quality, FvError *error)
{
    FvPool *pool = stream->device->host_pool;
    auto *frame = (uint8_t *)fv_pool_alloc(pool, fv_vp8_frame_bound(image));
    auto *size = (uint32_t *)fv_pool_alloc(pool, sizeof(uint32_t));
    FvExec x;
    fv_exec_begin(&x, stream, nullptr, SIZE_MAX, error);
    x.device->backend->webp->encode(stream, frame, size, nullptr, fv_upload(&x, image), quality);
    fv_exec_end(&x);
    std::vector<uint8_t> bytes(frame, frame + (fv_failed(error) ? 0 : *size));
    fv_pool_free(pool, frame);
    fv_pool_free(pool, size);
    return bytes;
}

/* The loop filter comes after all prediction, so an encoder's reconstruction is without it. */
bool decodes_as_reconstructed(const PlainFrame &frame, FvImage shape)
{
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return false;
    config.options.bypass_filtering = 1;
    config.output.colorspace = MODE_YUV;
    if (WebPDecode(frame.bytes.data(), frame.bytes.size(), &config) != VP8_STATUS_OK)
        return false;
    const WebPYUVABuffer &got = config.output.u.YUVA;
    const uint8_t *planes[] = {got.y, got.u, got.v};
    const ptrdiff_t strides[] = {got.y_stride, got.u_stride, got.v_stride};
    bool is_same = config.output.width == shape.width && config.output.height == shape.height;
    for (int i = 0, scale = 1; i < 3; i++, scale = 2) {
        const Plane &own = frame.decoded[i];
        for (int y = 0; is_same && y < FV_DIV_UP(shape.height, scale); y++)
            is_same = memcmp(planes[i] + y * strides[i], &own.samples[(size_t)y * own.width],
                             FV_DIV_UP(shape.width, scale)) == 0;
    }
    WebPFreeDecBuffer(&config.output);
    return is_same;
}

const char *check(FvStream *stream, FvImage shape, int quality, FvError *error)
{
    std::vector<uint8_t> samples(fv_image_bytes(shape));
    if (fread(samples.data(), 1, samples.size(), stdin) != samples.size())
        return "too few samples";
    FvImage image = fv_interleaved(shape, samples.data());
    std::vector<uint8_t> bytes = encode_on_device(stream, image, quality, error);
    if (fv_failed(error))
        return error->detail;
    PlainFrame plain = encode_plainly(image, quality);
    fwrite(plain.bytes.data(), 1, plain.bytes.size(), stdout);
    if (!decodes_as_reconstructed(plain, shape))
        return "libwebp decodes other samples than were reconstructed";
    return bytes == plain.bytes ? nullptr : "the kernels give other bytes than the plain encoder";
}

} // namespace

int main(int argc, char **argv)
{
    FvError error = {};
    FvDeviceOptions options = {};
    const FvBackend *backend = argc == 6 ? fv_backend_load(argv[1], &error) : nullptr;
    FvDevice *device = backend ? fv_device_open(backend, &options, FV_GIB, &error) : nullptr;
    FvStream *stream = device ? fv_stream_open(device, false, &error) : nullptr;
    if (!stream) {
        fprintf(stderr, "usage: check-webp MODULE WIDTH HEIGHT CHANNELS QUALITY\n%s\n",
                error.detail);
        return EXIT_FAILURE;
    }
    auto number = [&](int at) { return (int)strtol(argv[at], nullptr, 10); };
    const char *fault =
        check(stream, fv_shape(number(2), number(3), number(4), FV_U8), number(5), &error);
    if (fault)
        fprintf(stderr, "%s\n", fault);
    fv_stream_close(stream);
    fv_device_close(device);
    return fault ? EXIT_FAILURE : EXIT_SUCCESS;
}
