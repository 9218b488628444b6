/* Reads the Netpbm formats, plain and raw (P1 to P6), and their float cousin (Pf and PF). */
#include "codec/reader.h"
#include "codec/bytes.h"
#include "codec/text/encoding.h"
#include "codec/text/tokens.h"

#include <ctype.h>

typedef enum { PLAIN_BITS, PLAIN, RAW_BITS, RAW, FLOATS } Form;

typedef struct {
    Form form;
    int64_t width, height, maximum;
    int channels;
    bool little_endian; /* of floats */
    FvBytes raster;     /* up to the end of the file */
} Pnm;

static void skip_comments(FvBytes *text)
{
    while (fv_text_take(text, "#"))
        while (text->size && *text->data != '\n' && *text->data != '\r')
            *text = fv_bytes_from(*text, 1);
}

static bool take_number(FvBytes *text, int64_t *number)
{
    skip_comments(text);
    return fv_text_take_count(text, number);
}

/* Only the sign of a float file's scale means anything. */
static bool take_scale(FvBytes *text, Pnm *pnm)
{
    pnm->little_endian = fv_text_take(text, "-");
    size_t before = text->size;
    while (text->size && !isspace(*text->data))
        *text = fv_bytes_from(*text, 1);
    return text->size < before;
}

static bool parse_header(FvBytes text, Pnm *pnm)
{
    static const char kinds[] = "123456fF";
    static const Form forms[] = {PLAIN_BITS, PLAIN, PLAIN, RAW_BITS, RAW, RAW, FLOATS, FLOATS};
    text = fv_encoded_text(text).bytes;
    const char *kind =
        fv_text_take(&text, "P") && text.size && *text.data ? strchr(kinds, *text.data) : NULL;
    if (!kind)
        return false;
    *pnm =
        (Pnm){.form = forms[kind - kinds], .maximum = 1, .channels = strchr("36F", *kind) ? 3 : 1};
    text = fv_bytes_from(text, 1);
    if (!take_number(&text, &pnm->width) || !take_number(&text, &pnm->height))
        return false;
    if ((pnm->form == PLAIN || pnm->form == RAW) && !take_number(&text, &pnm->maximum))
        return false;
    if (pnm->form == FLOATS && !take_scale(&text, pnm))
        return false;
    pnm->raster = pnm->form >= RAW_BITS ? fv_bytes_from(text, 1) : text;
    return pnm->maximum >= 1 && pnm->maximum <= UINT16_MAX;
}

static FvType type_of(const Pnm *pnm)
{
    return pnm->form == FLOATS ? FV_F32 : pnm->maximum > UINT8_MAX ? FV_U16 : FV_U8;
}

/* Of a plain raster, the least. A double cannot overflow, and is exact for all that can fit. */
static double raster_bytes(const Pnm *pnm)
{
    double samples = (double)pnm->width * pnm->channels;
    double row = pnm->form == RAW_BITS ? ceil(samples / 8)
                 : pnm->form >= RAW    ? samples * (double)fv_type_size(type_of(pnm))
                                       : samples;
    return row * (double)pnm->height;
}

/* Raw images may follow each other in one file. Returns the offset of the next, or 0. */
static size_t next_page(FvBytes file, const Pnm *pnm)
{
    double size = raster_bytes(pnm);
    if (pnm->form < RAW_BITS || size >= (double)pnm->raster.size)
        return 0;
    return file.size - pnm->raster.size + (size_t)size;
}

/* Leaves the wanted page in `chosen`, or the last one. */
static bool find_page(FvInput *input, int wanted, Pnm *chosen)
{
    FvPageIndex *index = &input->index;
    bool is_counted = index->page_count > 0;
    size_t offset = index->offset;
    Pnm page;
    for (int number = index->page; parse_header(fv_bytes_from(input->file, offset), &page);) {
        if (number <= wanted) {
            *chosen = page;
            index->page = number;
            index->offset = offset;
        }
        number++;
        index->page_count = FV_MAX(index->page_count, number);
        offset = next_page(input->file, &page);
        if (offset == 0 || (is_counted && number > wanted))
            break;
    }
    return index->page_count > 0;
}

static bool open_pnm(FvInput *input, FvError *error)
{
    Pnm *pnm = input->state;
    if (!find_page(input, FV_MAX(input->options.page, 0), pnm))
        return fv_input_damaged(input, error, "its header lacks a size, or a maximum to 65535");
    if (fv_input_choose_page(input, input->index.page_count, error) < 0 ||
        !fv_input_describe(input, pnm->width, pnm->height, pnm->channels, type_of(pnm), error))
        return false;
    if (pnm->form == FLOATS)
        input->numbers.kind = FV_FLOAT;
    else if (pnm->maximum != UINT8_MAX && pnm->maximum != UINT16_MAX)
        input->full_scale = (int)pnm->maximum;
    if (!pnm->raster.data || (double)pnm->raster.size < raster_bytes(pnm))
        return fv_input_truncated(input, error);
    /* A header written on Windows ends in two bytes where there should be one. */
    if ((double)pnm->raster.size == raster_bytes(pnm) + 1 &&
        memcmp(pnm->raster.data - 1, "\r\n", 2) == 0)
        pnm->raster = fv_bytes_from(pnm->raster, 1);
    return true;
}

/* In bitmaps, 1 is black. */
static bool take_sample(const Pnm *pnm, FvBytes *rest, size_t column, int64_t *value)
{
    if (pnm->form == PLAIN)
        return take_number(rest, value);
    if (pnm->form == PLAIN_BITS) {
        skip_comments(rest);
        *value = fv_text_take(rest, "0");
        return *value || fv_text_take(rest, "1");
    }
    size_t size = pnm->maximum > UINT8_MAX ? 2 : 1;
    bool is_bit = pnm->form == RAW_BITS;
    int64_t number = (int64_t)fv_number_at(*rest, 0, size, true);
    *value = is_bit ? !(number & 0x80 >> column % 8) : number;
    if (!is_bit || column % 8 == 7 || column + 1 == (size_t)pnm->width)
        *rest = fv_bytes_from(*rest, size);
    return true;
}

static bool read_samples(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    const Pnm *pnm = input->state;
    FvImage image = input->stored;
    FvBytes rest = pnm->raster;
    size_t row_size = (size_t)image.y_stride;
    for (size_t y = 0; y < (size_t)image.height && fv_cancel_check(cancel, error); y++) {
        for (size_t i = 0; i < row_size; i++) {
            int64_t value;
            if (!take_sample(pnm, &rest, i, &value))
                return rest.size ? fv_input_damaged(input, error, "a sample is not a number")
                                 : fv_input_truncated(input, error);
            if (value > pnm->maximum)
                return fv_input_damaged(input, error, "a sample is past its maximum of %d",
                                        (int)pnm->maximum);
            fv_put_level(image.data, image.type, y * row_size + i, (uint32_t)value,
                         (uint32_t)pnm->maximum);
        }
    }
    return !fv_failed(error);
}

static bool decode_pnm(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    const Pnm *pnm = input->state;
    bool fills_type = pnm->maximum == UINT8_MAX || pnm->maximum == UINT16_MAX;
    if (pnm->form != FLOATS && !(pnm->form == RAW && fills_type))
        return fv_input_pixels(input, error) && read_samples(input, cancel, error);
    FvNumberFormat format = {pnm->form == FLOATS ? FV_FLOAT : FV_UNSIGNED,
                             (int)fv_type_size(input->stored.type),
                             pnm->little_endian == FV_HOST_IS_BIG_ENDIAN};
    return fv_input_take_numbers(input, pnm->raster.data, format, error);
}

/* Floats are stored from the bottom up. */
static FvImage load_pnm(FvInput *input, FvExec *x)
{
    FvImage image = fv_input_upload(input, x);
    return ((const Pnm *)input->state)->form == FLOATS ? fv_flipped_y(image) : image;
}

const FvReader fv_pnm_reader = {
    .state_size = sizeof(Pnm), .open = open_pnm, .decode = decode_pnm, .load = load_pnm};
