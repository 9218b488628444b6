/* Reads BMP, with the headers of OS/2 and of every Windows. */
#include "codec/reader.h"
#include "codec/bmp/runs.h"
#include "codec/bytes.h"

#define INCHES_PER_METER (100 / FV_CENTIMETERS_PER_INCH)

/* Offsets in the file, and sizes of the header that begins at INFO_AT. */
enum {
    RASTER_OFFSET_AT = 10,
    INFO_AT = 14,
    WIDTH_AT = 18,
    COMPRESSION_AT = 30,
    RESOLUTION_AT = 38,
    COLOR_COUNT_AT = 46,
    MASKS_AT = 54,
    COLOR_SPACE_AT = 70,
    PROFILE_AT = 126,
};
enum {
    CORE_HEADER = 12,
    LEAST_OS2_HEADER = 16,
    INFO_HEADER = 40,
    ALPHA_HEADER = 56,
    OS2_HEADER = 64,
    PROFILE_HEADER = 124
};
enum { PLAIN, RUNS_8, RUNS_4, MASKED, JPEG_INSIDE, PNG_INSIDE, ALPHA_MASKED };

typedef struct {
    uint32_t header_size, compression;
    int bits;
    bool is_top_down;
    uint32_t masks[4];       /* red, green, blue and alpha, above 8 bits */
    uint8_t palette[256][3]; /* RGB, up to 8 bits */
    FvBytes raster;
} Bmp;

static uint32_t field(const FvInput *input, size_t at, size_t size)
{
    return (uint32_t)fv_number_at(input->file, at, size, false);
}

/* OS/2 2.x lets its header end after any field, and the rest are 0. */
static uint32_t info_field(const FvInput *input, size_t at)
{
    const Bmp *bmp = input->state;
    return at + 4 <= INFO_AT + bmp->header_size ? field(input, at, 4) : 0;
}

static bool has_runs(const Bmp *bmp)
{
    return bmp->compression == RUNS_8 || bmp->compression == RUNS_4;
}

static bool is_known(const Bmp *bmp)
{
    int bits = bmp->bits;
    switch (bmp->compression) {
    case PLAIN:
        return bits == 24 || (bits > 0 && 32 % bits == 0);
    case RUNS_8:
    case RUNS_4:
        return bits == (bmp->compression == RUNS_8 ? 8 : 4);
    case MASKED:
    case ALPHA_MASKED:
        return bits == 16 || bits == 24 || bits == 32;
    default:
        return false;
    }
}

static size_t row_bytes(const FvInput *input)
{
    const Bmp *bmp = input->state;
    return FV_DIV_UP((size_t)input->stored.width * (size_t)bmp->bits, 32) * 4;
}

static size_t color_bytes(const Bmp *bmp)
{
    return bmp->header_size == CORE_HEADER ? 3 : 4;
}

static uint32_t color_count(const FvInput *input, const Bmp *bmp)
{
    uint32_t listed = info_field(input, COLOR_COUNT_AT);
    return bmp->bits > 8 ? 0 : listed && listed < 1U << bmp->bits ? listed : 1U << bmp->bits;
}

/* Some writers leave the offset 0. The pixels then follow the palette or the masks. */
static FvBytes find_raster(FvInput *input, const Bmp *bmp)
{
    size_t offset = field(input, RASTER_OFFSET_AT, 4), header_end = INFO_AT + bmp->header_size;
    if (offset < header_end) {
        int masks = bmp->compression == ALPHA_MASKED ? 4 : bmp->compression == MASKED ? 3 : 0;
        offset = FV_MAX(header_end + color_count(input, bmp) * color_bytes(bmp),
                        masks ? MASKS_AT + 4U * masks : 0);
        fv_input_warn(input, "The BMP file does not say where its pixels begin.");
    }
    return fv_bytes_from(input->file, offset);
}

/* Returns the number of channels: a gray image is stored as one with a gray palette. The palette
 * ends where the pixels begin, whatever the header says. */
static int read_palette(const FvInput *input, Bmp *bmp)
{
    size_t first = INFO_AT + bmp->header_size;
    size_t room = input->file.size - bmp->raster.size - first;
    size_t count = FV_MIN(color_count(input, bmp), room / color_bytes(bmp));
    bool is_gray = true;
    for (size_t i = 0; i < count; i++) {
        uint32_t color = field(input, first + i * color_bytes(bmp), 3);
        for (int c = 0; c < 3; c++)
            bmp->palette[i][c] = (uint8_t)(color >> (16 - 8 * c));
        is_gray &= color == (color & UINT8_MAX) * 0x010101;
    }
    return is_gray ? 1 : 3;
}

static bool uses_fourth_bytes(FvBytes raster)
{
    for (size_t i = 3; i < raster.size; i += 4)
        if (raster.data[i] != 0)
            return true;
    return false;
}

/* Returns the number of channels. A plain file's masks should mean nothing, but browsers heed the
 * one for alpha, which some writers name and never fill. */
static int read_masks(const FvInput *input, Bmp *bmp)
{
    bool lists_alpha = bmp->compression == ALPHA_MASKED || bmp->header_size >= ALPHA_HEADER;
    int depth = bmp->bits == 16 ? 5 : 8;
    for (int c = 0; c < 3; c++)
        bmp->masks[c] = ((1U << depth) - 1) << (2 - c) * depth;
    for (int c = 0; bmp->compression != PLAIN && c < 3 + lists_alpha; c++)
        bmp->masks[c] = field(input, MASKS_AT + 4 * c, 4);
    if (bmp->compression == PLAIN && bmp->bits == 32 && bmp->header_size != OS2_HEADER &&
        info_field(input, MASKS_AT + 12) == 0xff000000 && uses_fourth_bytes(bmp->raster))
        bmp->masks[3] = 0xff000000;
    return bmp->masks[3] ? 4 : 3;
}

static void read_metadata(FvInput *input, const Bmp *bmp)
{
    input->metadata.dpi_x = info_field(input, RESOLUTION_AT) / INCHES_PER_METER;
    input->metadata.dpi_y = info_field(input, RESOLUTION_AT + 4) / INCHES_PER_METER;
    FvBytes rest = fv_bytes_from(input->file, INFO_AT + (size_t)field(input, PROFILE_AT, 4));
    size_t size = field(input, PROFILE_AT + 4, 4);
    if (bmp->header_size >= PROFILE_HEADER && FV_HAS_MARK(input->file, COLOR_SPACE_AT, "DEBM") &&
        size <= rest.size)
        input->metadata.profile = (FvBytes){rest.data, size};
}

static bool refuse_kind(const Bmp *bmp, FvError *error)
{
    bool is_os2 = bmp->header_size < INFO_HEADER || bmp->header_size == OS2_HEADER;
    bool wraps = !is_os2 && (bmp->compression == JPEG_INSIDE || bmp->compression == PNG_INSIDE);
    return fv_fail(error, FV_UNSUPPORTED,
                   "The daemon does not read %s BMP file of %d bits with compression %u%s. Save it "
                   "as PNG.",
                   is_os2 ? "an OS/2" : "a", bmp->bits, bmp->compression,
                   wraps ? ", which wraps a JPEG or PNG file" : "");
}

static bool open_bmp(FvInput *input, FvError *error)
{
    Bmp *bmp = input->state;
    bmp->header_size = field(input, INFO_AT, 4);
    bool is_core = bmp->header_size == CORE_HEADER;
    if (!is_core && bmp->header_size < LEAST_OS2_HEADER)
        return fv_input_damaged(input, error, "its header has %u bytes", bmp->header_size);
    if (input->file.size < INFO_AT + bmp->header_size)
        return fv_input_truncated(input, error);

    size_t side_bytes = is_core ? 2 : 4;
    int64_t width = (int32_t)field(input, WIDTH_AT, side_bytes);
    int64_t height = (int32_t)field(input, WIDTH_AT + side_bytes, side_bytes);
    bmp->bits = (int)field(input, WIDTH_AT + 2 * side_bytes + 2, 2);
    bmp->compression = info_field(input, COMPRESSION_AT);
    bmp->is_top_down = height < 0;
    if (!is_known(bmp))
        return refuse_kind(bmp, error);
    bmp->raster = find_raster(input, bmp);
    int channels = bmp->bits <= 8 ? read_palette(input, bmp) : read_masks(input, bmp);
    if (!fv_input_describe(input, width, FV_MAX(height, -height), channels, FV_U8, error))
        return false;
    read_metadata(input, bmp);

    input->scratch_bytes = has_runs(bmp) ? fv_pixel_count(input->stored) : 0;
    size_t last_row = FV_DIV_UP((size_t)width * (size_t)bmp->bits, 8); /* may lack its padding */
    size_t size = row_bytes(input) * (size_t)(input->stored.height - 1) + last_row;
    return has_runs(bmp) || bmp->raster.size >= size || fv_input_truncated(input, error);
}

static void look_up_row(const Bmp *bmp, FvImage row, const uint8_t *indices, int bits)
{
    uint8_t *sample = row.data;
    for (size_t x = 0; x < (size_t)row.width; x++) {
        const uint8_t *color =
            bmp->palette[bits == 8 ? indices[x] : fv_packed_at(indices, x, bits)];
        for (int c = 0; c < row.channels; c++)
            *sample++ = color[c];
    }
}

static void unmask_channel(FvImage channel, const uint8_t *pixels, size_t size, uint32_t mask)
{
    int shift = mask ? __builtin_ctz(mask) : 0;
    uint64_t maximum = FV_MAX(mask >> shift, 1);
    uint8_t *samples = channel.data;
    if (maximum == UINT8_MAX && shift % 8 == 0 && (size_t)shift / 8 < size) {
        for (int x = 0; x < channel.width; x++)
            samples[x * channel.x_stride] = pixels[x * size + shift / 8];
        return;
    }
    for (int x = 0; x < channel.width; x++) {
        uint64_t pixel = fv_number_at((FvBytes){pixels + x * size, size}, 0, size, false);
        uint64_t level = (pixel & mask) >> shift;
        samples[x * channel.x_stride] = (uint8_t)((level * UINT8_MAX + maximum / 2) / maximum);
    }
}

static void read_rows(const FvInput *input, const uint8_t *rows, size_t stride, int bits)
{
    const Bmp *bmp = input->state;
    FvImage image = bmp->is_top_down ? input->stored : fv_flipped_y(input->stored);
    for (int y = 0; y < image.height; y++) {
        FvImage row = fv_window(image, 0, y, image.width, 1);
        if (bits <= 8)
            look_up_row(bmp, row, rows + y * stride, bits);
        for (int c = 0; bits > 8 && c < image.channels; c++)
            unmask_channel(fv_channel(row, c), rows + y * stride, (size_t)bits / 8, bmp->masks[c]);
    }
}

static bool decode_bmp(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    (void)cancel;
    const Bmp *bmp = input->state;
    if (!fv_input_pixels(input, error))
        return false;
    if (!has_runs(bmp)) {
        read_rows(input, bmp->raster.data, row_bytes(input), bmp->bits);
        return true;
    }
    size_t width = (size_t)input->stored.width, height = (size_t)input->stored.height;
    uint8_t *indices = fv_take_memory(input->device->host_pool, width * height, error);
    bool done = indices && fv_bmp_expand_runs(indices, width, height, bmp->raster, bmp->bits);
    if (done)
        read_rows(input, indices, width, 8);
    fv_pool_free(input->device->host_pool, indices);
    return done || fv_input_truncated(input, error);
}

const FvReader fv_bmp_reader = {.state_size = sizeof(Bmp), .open = open_bmp, .decode = decode_bmp};
