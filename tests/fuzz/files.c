/* Any bytes either decode or are refused with a reason, and give all their memory back. */
#include "codec/codec.h"
#include "tests/fuzz/fuzz.h"

static void read_page(FvBytes file, int page)
{
    FvError error = {0};
    FvReadOptions options = {.max_pixels = FUZZ_MAX_PIXELS, .page = page};
    FvSource *source = fv_source_open(fuzz_device(), file, &options, &error);
    bool decoded = source && fv_source_decode(source, NULL, &error);
    fv_source_close(source);
    fuzz_require(decoded != fv_failed(&error), "a failure, and only that, has a reason");
    fuzz_require(error.status != FV_INTERNAL, "the file gets the blame");
    fuzz_require(fv_pool_usage(fuzz_device()->host_pool).used == 0, "all memory is returned");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_page((FvBytes){data, size}, FV_ONLY_PAGE);
    read_page((FvBytes){data, size}, 1);
    return 0;
}
