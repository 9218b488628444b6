#include "codec/heif/container.h"

#include "codec/color/model.h"
#include "codec/heif/boxes.h"
#include "core/parallel.h"

#include <math.h>

enum { CLAP_BYTES = 32, BAND_ROWS = 64 };
enum { MAX_PROPERTIES = INT16_MAX, MOST_THREADS = 32 };
enum { PRIMARIES_SRGB = 1, UNSPECIFIED = 2, TRANSFER_SRGB = 13 };

/* ---- Properties ---- */

void fv_heif_take_codes(FvMetadata *metadata, int primaries, int transfer)
{
    primaries = primaries == UNSPECIFIED ? PRIMARIES_SRGB : primaries;
    /* In these formats, browsers show video's curves (BT.709, 601 and 2020) as sRGB's. */
    if (transfer == UNSPECIFIED || transfer == 1 || transfer == 6 || transfer == 14 ||
        transfer == 15)
        transfer = TRANSFER_SRGB;
    bool is_srgb = primaries == PRIMARIES_SRGB && transfer == TRANSFER_SRGB;
    if (metadata->profile.size || is_srgb || !fv_code_points_are_known(primaries, transfer))
        return;
    metadata->codes.primaries = (uint32_t)primaries;
    metadata->codes.transfer = (uint32_t)transfer;
}

static void take_property(FvBox box, FvHeif *heif, FvMetadata *metadata)
{
    /* The EXIF orientation that results from each, for an image that needed this one so far. */
    static const int after_quarter_turn[] = {0, 8, 5, 6, 7, 4, 1, 2, 3}; /* anticlockwise */
    static const int after_flip[][9] = {{0, 4, 3, 2, 1, 8, 7, 6, 5},     /* top for bottom */
                                        {0, 2, 1, 4, 3, 6, 5, 8, 7}};
    FvBytes data = box.data;
    if (fv_box_is(box, "irot")) {
        for (uint32_t turns = fv_box_number(data, 0, 1) & 3; turns > 0; turns--)
            metadata->orientation = after_quarter_turn[metadata->orientation];
    } else if (fv_box_is(box, "imir")) {
        metadata->orientation = after_flip[fv_box_number(data, 0, 1) & 1][metadata->orientation];
    } else if (fv_box_is(box, "clap") && data.size >= CLAP_BYTES) {
        heif->aperture = data;
        heif->is_cut_at_turn = metadata->orientation > 1;
    } else if (fv_box_is(box, "ispe")) {
        heif->width = (int)FV_MIN(fv_box_number(data, FV_FULL_BOX, 4), INT32_MAX);
        heif->height = (int)FV_MIN(fv_box_number(data, FV_FULL_BOX + 4, 4), INT32_MAX);
    } else if (fv_box_is(box, "hvcC") && data.size > 16) {
        heif->is_gray = (data.data[16] & 3) == 0;
    } else if (fv_box_is(box, "clli")) {
        metadata->codes.peak = fv_box_number(data, 0, 2);
    } else if (fv_box_is(box, "colr") && FV_HAS_MARK(data, 0, "nclx")) {
        fv_heif_take_codes(metadata, (int)fv_box_number(data, 4, 2),
                           (int)fv_box_number(data, 6, 2));
    } else if (fv_box_is(box, "colr") &&
               (FV_HAS_MARK(data, 0, "prof") || FV_HAS_MARK(data, 0, "rICC"))) {
        metadata->profile = fv_bytes_from(data, 4);
        metadata->codes.primaries = metadata->codes.transfer = 0;
    }
}

bool fv_heif_read(FvInput *input, FvHeif *heif, FvError *error)
{
    FvBox box;
    for (FvBytes rest = input->file; fv_box_next(&rest, &box);)
        if (box.is_cut &&
            (fv_box_is(box, "meta") || fv_box_is(box, "moov") || fv_box_is(box, "mdat")))
            return fv_input_truncated(input, error);

    FvBytes meta = fv_heif_meta(input->file);
    uint32_t primary = fv_heif_primary_item(meta);
    input->metadata.orientation = 1;
    for (FvAssociations list = fv_associations(meta);
         fv_associations_next_of(&list, primary, &box);)
        take_property(box, heif, &input->metadata);
    return true;
}

void fv_heif_drop_transformations(uint8_t *file, size_t size)
{
    FvAssociations list = fv_associations(fv_heif_meta((FvBytes){file, size}));
    bool transforms[MAX_PROPERTIES + 1] = {false};
    FvBox box;
    for (int i = 1; i <= MAX_PROPERTIES && fv_box_next(&list.ipco, &box); i++)
        transforms[i] = fv_box_is(box, "irot") || fv_box_is(box, "imir") || fv_box_is(box, "clap");
    while (fv_associations_next(&list))
        if (transforms[list.index])
            memset(file + (list.ipma.data - file) + list.at, 0, list.index_size);
}

void fv_heif_read_exif(FvInput *input, FvBytes exif)
{
    int orientation = input->metadata.orientation;
    fv_exif_read(exif, &input->metadata);
    input->metadata.orientation = orientation;
}

/* ---- Pixels ---- */

static double fraction(FvBytes clap, int index)
{
    return (int32_t)fv_box_number(clap, 8 * (size_t)index, 4) /
           (double)fv_box_number(clap, 8 * (size_t)index + 4, 4);
}

/* The box gives a size, and how far its center is from the image's. */
static bool find_aperture(FvBytes clap, int axis, int coded, int *start, int *length)
{
    double size = round(fraction(clap, axis));
    double first = floor(fraction(clap, 2 + axis) + (coded - size) / 2);
    if (!(size >= 1 && first >= 0 && first + size <= coded))
        return false;
    *start = (int)first;
    *length = (int)size;
    return true;
}

bool fv_heif_describe(FvInput *input, FvHeif *heif, int channels, FvError *error)
{
    FvType type = heif->bits > 8 ? FV_U16 : FV_U8;
    if (heif->bits < 8 || heif->bits > 16)
        return fv_input_damaged(input, error, "its samples have %d bits", heif->bits);
    if (!fv_input_describe(input, heif->width, heif->height, channels, type, error))
        return false;
    input->full_scale = (1 << heif->bits) - 1;
    if (!heif->aperture.data)
        return true;

    /* An aperture that follows the turn lies in the upright image. */
    FvImage coded = fv_interleaved(fv_shape(heif->width, heif->height, 1, FV_U8), NULL);
    FvImage view = fv_upright(coded, heif->is_cut_at_turn ? input->metadata.orientation : 1);
    int start[2], size[2];
    for (int axis = 0; axis < 2; axis++) {
        int length = axis ? view.height : view.width;
        ptrdiff_t step = axis ? view.y_stride : view.x_stride;
        int to = heif->is_cut_at_turn && input->metadata.orientation >= 5 ? !axis : axis;
        if (!find_aperture(heif->aperture, axis, length, &start[to], &size[to]))
            return fv_input_damaged(input, error, "its crop lies outside the image");
        if (step < 0)
            start[to] = length - size[to] - start[to];
    }
    heif->left = start[0];
    heif->top = start[1];
    return fv_input_describe(input, size[0], size[1], channels, type, error);
}

int fv_heif_threads(int width, int height)
{
    int64_t tiles = FV_DIV_UP((int64_t)width * height, (int64_t)512 * 512);
    return (int)FV_MIN(tiles, FV_MIN(fv_parallel_width(), MOST_THREADS));
}

typedef struct {
    FvImage pixels, from[4];
    const int *bits;
} Copy;

static void copy_row(FvImage to, FvImage from, int bits)
{
    const uint8_t *in = from.data;
    uint8_t *out = to.data;
    if (to.type == FV_U8 && from.type == FV_U8) {
        for (int x = 0; x < to.width; x++)
            out[x * to.x_stride] = in[x * from.x_stride];
        return;
    }
    size_t in_step = (size_t)from.x_stride * fv_type_size(from.type);
    size_t out_step = (size_t)to.x_stride * fv_type_size(to.type);
    uint32_t most = (1U << bits) - 1;
    float gain = (to.type == FV_U8 ? UINT8_MAX : UINT16_MAX) / (float)most;
    for (int x = 0; x < to.width; x++, in += in_step, out += out_step) {
        uint32_t sample = from.type == FV_U8 ? *in : *(const uint16_t *)in;
        uint16_t scaled = (uint16_t)lrintf((float)FV_MIN(sample, most) * gain);
        if (to.type == FV_U8)
            *out = (uint8_t)scaled;
        else
            *(uint16_t *)out = scaled;
    }
}

static void copy_band(void *context, int band, int worker)
{
    (void)worker;
    const Copy *copy = context;
    FvImage pixels = copy->pixels;
    for (int y = band * BAND_ROWS; y < FV_MIN((band + 1) * BAND_ROWS, pixels.height); y++)
        for (int c = 0; c < pixels.channels; c++)
            copy_row(fv_window(fv_channel(pixels, c), 0, y, pixels.width, 1),
                     fv_window(copy->from[c], 0, y, pixels.width, 1), copy->bits[c]);
}

bool fv_heif_take_channels(FvInput *input, const FvHeif *heif, const FvImage *channels,
                           const int *bits, FvError *error)
{
    if (!fv_input_pixels(input, error))
        return false;
    Copy copy = {.pixels = input->stored, .bits = bits};
    for (int c = 0; c < copy.pixels.channels; c++) {
        if (!channels[c].data || channels[c].width != heif->width ||
            channels[c].height != heif->height || bits[c] < 8 || bits[c] > 16)
            return fv_input_damaged(input, error, "its pixels do not match its header");
        copy.from[c] =
            fv_window(channels[c], heif->left, heif->top, copy.pixels.width, copy.pixels.height);
    }
    fv_parallel_for(FV_DIV_UP(copy.pixels.height, BAND_ROWS), copy_band, &copy);
    return true;
}
