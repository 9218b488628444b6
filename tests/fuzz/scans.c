/* Any JPEG file that is planned for a back end packs within the memory that the plan names. A
 * progressive one that gets an index is one that libjpeg takes too. */
#include "codec/jpeg/decoder.h"
#include "codec/jpeg/pack.h"
#include "codec/jpeg/progressive/index.h"
#include "tests/fuzz/fuzz.h"

static void pack(const FvJpegHostDecoder *decoder)
{
    FvJpegScan scan;
    if (!fv_jpeg_plan_scan(&scan, &decoder->info, decoder->scan.size))
        return;
    size_t planned = fv_jpeg_packed_bytes(&scan);
    uint8_t *memory = malloc(planned);
    if (memory && fv_jpeg_pack_scan(&scan, &decoder->info, decoder->scan, memory))
        fuzz_require(fv_jpeg_packed_bytes(&scan) <= planned, "the plan is an upper bound");
    free(memory);
}

static bool gets_index(const FvJpegHostDecoder *decoder)
{
    FvJpegIndex index;
    bool is_planned = fv_jpeg_plan_index(&index, &decoder->info, decoder->scan);
    uint8_t *memory = is_planned ? malloc(index.memory_bytes) : NULL;
    bool is_built = memory && fv_jpeg_build_index(&index, &decoder->info, memory, NULL);
    free(memory);
    fv_jpeg_close_index(&index);
    return is_built;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FvInput input = {.device = fuzz_device(), .file = {data, size}, .shrink = 1};
    input.options.max_pixels = FUZZ_MAX_PIXELS;
    FvJpegHostDecoder decoder = {0};
    FvError error = {0};
    if (size && fv_jpeg_read_header(&decoder, &input, &error)) {
        pack(&decoder);
        if (gets_index(&decoder))
            fuzz_require(fv_jpeg_decode_on_host(&decoder, NULL, &error), "libjpeg takes it too");
    }
    fv_pool_free(input.device->host_pool, input.pixels);
    fv_jpeg_close_decoder(&decoder);
    free(input.profile_copy);
    return 0;
}
