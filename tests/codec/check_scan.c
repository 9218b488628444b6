/* Says for each JPEG file whether it would stay on a GPU's decoder, and if not, which check stops
 * it. Replies cannot show that, since libjpeg steps in unseen. */
#include "codec/jpeg/decoder.h"
#include "codec/jpeg/scan.h"

#include <stdlib.h>

enum { MAX_FILE_BYTES = 8 << 20 };

static const char *judge(const FvJpegHostDecoder *decoder, FvPool *pool)
{
    if (!fv_jpeg_is_plain(&decoder->info))
        return "rare";
    FvBytes scan = {decoder->scan.data, fv_jpeg_measure_scan(&decoder->info, decoder->scan)};
    if (scan.size == 0)
        return "markers";
    void *scratch = fv_pool_alloc(pool, fv_jpeg_walk_scratch(scan.size));
    bool is_sound = scratch && fv_jpeg_walk_scan(&decoder->info, scan, scratch);
    fv_pool_free(pool, scratch);
    return is_sound ? "sound" : "codes";
}

int main(int argc, char **argv)
{
    static uint8_t bytes[MAX_FILE_BYTES];
    FvDevice device = {.host_pool = fv_pool_create((FvSlabSource){0}, FV_GIB)};
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (!file)
            return EXIT_FAILURE;
        FvSource source = {.device = &device, .options.max_pixels = SIZE_MAX};
        source.file = (FvBytes){bytes, fread(bytes, 1, sizeof bytes, file)};
        fclose(file);
        FvJpegHostDecoder decoder = {0};
        FvError error = {0};
        bool has_header = fv_jpeg_read_header(&decoder, &source, &error);
        puts(has_header ? judge(&decoder, device.host_pool) : "header");
        fv_jpeg_close_decoder(&decoder);
        free(source.profile_copy);
    }
    fv_pool_destroy(device.host_pool);
    return EXIT_SUCCESS;
}
