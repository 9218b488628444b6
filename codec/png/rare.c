#include "codec/png/rare.h"

#include "backend/codec/png_stages.h"
#include "codec/bytes.h"

#include <png.h>

enum { ROWS_BETWEEN_CHECKS = 64 };

typedef struct {
    const FvSource *source;
    FvBytes rest;
    FvError *error;
} Reading;

static void on_error(png_structp png, const char *message)
{
    Reading *reading = png_get_error_ptr(png);
    fv_source_damaged(reading->source, reading->error, "%s", message);
    png_longjmp(png, 1);
}

/* libpng only warns of a wrong Adler-32 that comes after the last row. */
static void on_warning(png_structp png, const char *message)
{
    if (strstr(message, "IDAT: incorrect data check"))
        on_error(png, message);
}

static void read_bytes(png_structp png, png_bytep to, size_t size)
{
    Reading *reading = png_get_io_ptr(png);
    if (size > reading->rest.size)
        png_error(png, "it ends too soon");
    if (size > 0)
        memcpy(to, reading->rest.data, size);
    reading->rest = fv_bytes_from(reading->rest, size);
}

static void read_rows(png_structp png, png_infop info, FvImage pixels, const FvCancelToken *cancel,
                      FvError *error)
{
    png_set_user_limits(png, FV_MAX_SIDE, FV_MAX_SIDE);
    /* The survey has the metadata, and text chunks can take seconds to inflate. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    png_set_expand(png);
    if (!FV_HOST_IS_BIG_ENDIAN)
        png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t row_bytes = fv_png_row_bytes(pixels);
    if (png_get_rowbytes(png, info) != row_bytes)
        png_error(png, "its tRNS chunk does not fit its pixels");

    for (int pass = 0; pass < passes; pass++) {
        for (int y = 0; y < pixels.height; y++) {
            if (y % ROWS_BETWEEN_CHECKS == 0 && !fv_cancel_check(cancel, error))
                return;
            png_read_row(png, (uint8_t *)pixels.data + (size_t)y * row_bytes, NULL);
        }
    }
    png_read_end(png, NULL);
}

bool fv_png_read_rare(const FvSource *source, FvBytes file, FvImage pixels,
                      const FvCancelToken *cancel, FvError *error)
{
    Reading reading = {source, file, error};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &reading, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    if (!info) {
        fv_out_of_memory(error);
    } else if (setjmp(png_jmpbuf(png)) == 0) {
        png_set_read_fn(png, &reading, read_bytes);
        read_rows(png, info, pixels, cancel, error);
    }
    png_destroy_read_struct(&png, &info, NULL);
    return !fv_failed(error);
}
