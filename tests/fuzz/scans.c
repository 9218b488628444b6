/* A JPEG file that passes our checks, and so stays on a GPU's decoder, is one that libjpeg takes.
 */
#include "codec/jpeg/decoder.h"
#include "codec/jpeg/scan.h"
#include "tests/fuzz/fuzz.h"

static bool passes_checks(const FvJpegHostDecoder *decoder)
{
    if (!fv_jpeg_is_plain(&decoder->info))
        return false;
    FvBytes scan = {decoder->scan.data, fv_jpeg_measure_scan(&decoder->info, decoder->scan)};
    void *scratch = scan.size ? malloc(fv_jpeg_walk_scratch(scan.size)) : NULL;
    bool passes = scratch && fv_jpeg_walk_scan(&decoder->info, scan, scratch);
    free(scratch);
    return passes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FvSource source = {.device = fuzz_device(), .file = {data, size}, .shrink = 1};
    source.options.max_pixels = FUZZ_MAX_PIXELS;
    FvJpegHostDecoder decoder = {0};
    FvError error = {0};
    if (size && fv_jpeg_read_header(&decoder, &source, &error) && passes_checks(&decoder))
        fuzz_require(fv_jpeg_decode_on_host(&decoder, NULL, &error), "libjpeg agrees");
    fv_jpeg_close_decoder(&decoder);
    fv_pool_free(source.device->host_pool, source.pixels);
    free(source.profile_copy);
    return 0;
}
