/* Any bytes either decode or are refused with a reason, and give all their memory back. */
#include "backend/codec/video_engines.h"
#include "codec/format.h"
#include "codec/heif/container.h"
#include "codec/heif/video.h"
#include "codec/metadata/credits.h"
#include "codec/webp/chunks.h"
#include "codec/webp/key_frame.h"
#include "core/utf8.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static bool read_page(FvBytes file, int page, FvPageCursor *cursor)
{
    FvError error = {0};
    FvReadOptions options = {
        .max_pixels = FUZZ_MAX_PIXELS, .page = page, .all_pages = cursor, .cursor = cursor};
    FvInput *input = fv_input_open(fuzz_device(), file, &options, &error);
    bool decoded = input && fv_input_decode(input, NULL, &error);
    fv_input_close(input);
    fuzz_require(decoded != fv_failed(&error), "a failure, and only that, has a reason");
    fuzz_require(error.status != FV_INTERNAL, "the file gets the blame");
    return decoded;
}

/* Stands in for the video engines, which this device lacks. */
static int count_engines(FvDevice *device, FvVideoFormat format)
{
    (void)device;
    fuzz_require(FV_MIN(format.width, format.height) >= FV_HEVC_MIN_SIDE, "an engine takes it");
    return 1;
}

static bool check_tiles(FvDevice *device, FvImage rgb, const FvHevcTiles *tiles,
                        const FvCancelToken *cancel, FvError *error)
{
    (void)device, (void)cancel, (void)error;
    const FvHevcFrame *last = &tiles->frames[tiles->count - 1];
    FvHevcParameters blank = tiles->blank->parameters, tile = last->parameters;
    fuzz_require(last->left + tiles->width >= rgb.width && last->top + tiles->height >= rgb.height,
                 "the tiles cover the image");
    fuzz_require(tiles->width <= tile.width && tile.width <= blank.width &&
                     tiles->height <= tile.height && tile.height <= blank.height,
                 "a frame covers its tile, and the blank covers that");
    return true;
}

static void read_heic_tiles(FvInput *input)
{
    FvDevice device = *fuzz_device();
    FvVideoEngines engines = {.count = count_engines, .decode_hevc = check_tiles};
    device.backend = &(FvBackend){.video = &engines};
    input->device = &device;
    if (fv_heic_fast_path.plan(input).on_host)
        fv_heic_fast_path.decode(input, NULL, &(FvError){0});
    fv_pool_free(device.host_pool, input->pixels);
    input->device = NULL;
}

/* Only our own parsers. The optional libraries are not instrumented. */
static void read_heif_boxes(FvBytes file)
{
    FvInput input = {.file = file, .options.max_pixels = FUZZ_MAX_PIXELS};
    FvHeif heif = {.bits = 8};
    FvError error = {0};
    if (fv_heif_read(&input, &heif, &error) && fv_heif_describe(&input, &heif, 3, &error)) {
        fuzz_require(heif.left >= 0 && heif.left + input.stored.width <= heif.width &&
                         heif.top >= 0 && heif.top + input.stored.height <= heif.height,
                     "the crop lies in the image");
        read_heic_tiles(&input);
    }
    uint8_t *copy = malloc(file.size);
    if (copy)
        fv_heif_drop_transformations(memcpy(copy, file.data, file.size), file.size);
    free(copy);
}

/* What the daemon does for the video engines, which this device lacks. */
static void pad_key_frame(FvBytes file)
{
    FvKeyFrame frame;
    if (!fv_key_frame_parse(&frame, fv_webp_find_chunk(file, "VP8 ")))
        return;
    size_t size = fv_key_frame_write_padded(NULL, &frame, 0);
    uint8_t *padded = malloc(size);
    if (padded)
        fuzz_require(fv_key_frame_write_padded(padded, &frame, 0) == size, "it fills its room");
    free(padded);
}

static void read_credits(FvBytes file, FvFormat format)
{
    FvCredits credits;
    fv_credits_read(file, format, &credits);
    const char *texts[] = {credits.copyright, credits.creator};
    for (int i = 0; i < FV_COUNT(texts); i++) {
        FvBytes text = {(const uint8_t *)texts[i], strlen(texts[i])};
        fuzz_require(fv_valid_utf8_size(text) == text.size, "a credit is UTF-8");
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FvBytes file = {data, size};
    read_credits(file, fv_sniff(file));
    if (fv_format_info(fv_sniff(file))->library) {
        read_heif_boxes(file);
        return 0;
    }
    pad_key_frame(file);
    read_page(file, FV_ONLY_PAGE, NULL);
    read_page(file, 1, NULL);
    FvPageCursor cursor = {0};
    for (int page = 0; page < 3 && read_page(file, page, &cursor); page++)
        continue;
    fv_page_cursor_close(&cursor, fuzz_device());
    fuzz_require(fv_pool_usage(fuzz_device()->host_pool).used == 0, "all memory is returned");
    return 0;
}
