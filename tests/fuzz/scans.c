/* Any JPEG file that is planned for a back end packs within the memory that the plan names. */
#include "codec/jpeg/decoder.h"
#include "codec/jpeg/pack.h"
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FvInput input = {.device = fuzz_device(), .file = {data, size}};
    input.options.max_pixels = FUZZ_MAX_PIXELS;
    FvJpegHostDecoder decoder = {0};
    FvError error = {0};
    if (size && fv_jpeg_read_header(&decoder, &input, &error))
        pack(&decoder);
    fv_jpeg_close_decoder(&decoder);
    free(input.profile_copy);
    return 0;
}
