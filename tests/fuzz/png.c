/* A PNG file that both we and libpng take has the same pixels for both. Its CRCs are put right
 * first, or hardly a mutant would get past them. */
#include "codec/bytes.h"
#include "codec/png/chunks.h"
#include "codec/png/rare.h"
#include "tests/fuzz/fuzz.h"

static void reseal(uint8_t *file, size_t size)
{
    FvBuffer sealed = {.data = file, .size = FV_PNG_SIGNATURE_BYTES};
    FvBytes rest = fv_bytes_from((FvBytes){sealed.data, size}, sealed.size);
    for (FvChunk chunk; fv_chunk_next(&rest, &chunk);) {
        char type[4];
        memcpy(type, fv_chunk_type(chunk), sizeof type);
        fv_chunk_seal(&sealed, type, chunk.size);
    }
}

static void read_page(FvBytes file, int page)
{
    FvError error = {0};
    FvReadOptions options = {.max_pixels = FUZZ_MAX_PIXELS, .page = page};
    FvSource *source = fv_source_open(fuzz_device(), file, &options, &error);
    if (source && source->header.format == FV_FORMAT_PNG &&
        fv_source_decode(source, NULL, &error) && page == 0) {
        size_t size = fv_image_bytes(source->stored);
        void *theirs = malloc(size);
        if (fv_png_read_rare(source, file, fv_interleaved(source->stored, theirs), NULL, &error))
            fuzz_require(memcmp(theirs, source->stored.data, size) == 0, "libpng agrees");
        free(theirs);
    }
    fv_source_close(source);
    fuzz_require(fv_pool_usage(fuzz_device()->host_pool).used == 0, "all memory is returned");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *file = malloc(size + 1);
    memcpy(file + 1, data, size); /* it ends with the allocation, and is not aligned */
    reseal(file + 1, size);
    read_page((FvBytes){file + 1, size}, 0);
    read_page((FvBytes){file + 1, size}, 2);
    free(file);
    return 0;
}
