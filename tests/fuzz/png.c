/* A PNG file that both we and libpng take has the same pixels for both. Its CRCs are put right
 * first, or hardly a mutant would get past them. */
#include "codec/bytes.h"
#include "codec/format.h"
#include "codec/png/chunks.h"
#include "tests/fuzz/fuzz.h"

#include <png.h>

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

static void on_error(png_structp png, const char *message)
{
    (void)message;
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static void read_bytes(png_structp png, png_bytep to, size_t size)
{
    FvBytes *rest = png_get_io_ptr(png);
    if (size > rest->size)
        png_error(png, "it ends too soon");
    if (size > 0)
        memcpy(to, rest->data, size);
    *rest = fv_bytes_from(*rest, size);
}

static void compare_with_libpng(FvBytes file, FvImage ours)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    if (setjmp(png_jmpbuf(png)) == 0) {
        png_set_read_fn(png, &file, read_bytes);
        png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
        png_read_png(png, info,
                     PNG_TRANSFORM_EXPAND | (FV_HOST_IS_BIG_ENDIAN ? 0 : PNG_TRANSFORM_SWAP_ENDIAN),
                     NULL);
        size_t size = fv_image_bytes(ours) / (size_t)ours.height;
        for (int y = 0; png_get_rowbytes(png, info) == size && y < ours.height; y++)
            fuzz_require(
                memcmp(png_get_rows(png, info)[y], (uint8_t *)ours.data + y * size, size) == 0,
                "libpng agrees");
    }
    png_destroy_read_struct(&png, &info, NULL);
}

static void read_page(FvBytes file, int page)
{
    if (fv_sniff(file) != FV_FORMAT_PNG)
        return;
    FvError error = {0};
    FvReadOptions options = {.max_pixels = FUZZ_MAX_PIXELS, .page = page};
    FvInput *input = fv_input_open(fuzz_device(), file, &options, &error);
    if (input && fv_input_decode(input, NULL, &error) && page == 0)
        compare_with_libpng(file, input->stored);
    fv_input_close(input);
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
