#include "codec/jpeg/decoder.h"

#include "codec/bytes.h"
#include "codec/jpeg/surplus.h"

#include <ctype.h>

enum {
    MAX_UNJUDGED_JUNK = 1024, /* bytes, after a scan that surplus.h does not clear */
    READ_AHEAD = 8,           /* bytes that libjpeg's entropy decoder may have taken unused */
    LOSSLESS_FRAME = 0xc3,
    ARITHMETIC_LOSSLESS_FRAME = 0xcb,
    JPEG_LS_FRAME = 0xf7,
    ROWS_AT_ONCE = 16,
};

static const char junk_warning[] = "The JPEG file has stray bytes before a marker.";

/* ---- Failures, which leave libjpeg by a jump ---- */

static FvJpegHostDecoder *owner(j_common_ptr info)
{
    return info->client_data;
}

static void record_failure(FvJpegHostDecoder *decoder)
{
    int code = decoder->errors.msg_code;
    FvError *error = decoder->error;
    char cause[JMSG_LENGTH_MAX];
    decoder->errors.format_message((j_common_ptr)&decoder->info, cause);
    if (islower((unsigned char)cause[1]))
        cause[0] = (char)tolower((unsigned char)cause[0]);

    if (code == JERR_IMAGE_TOO_BIG) /* our own limit is the better reason, if it holds */
        fv_input_describe(decoder->input, decoder->info.image_width, decoder->info.image_height, 1,
                          FV_U8, error);
    if (decoder->ran_out || code == JERR_INPUT_EOF)
        fv_input_truncated(decoder->input, error);
    else if (code == JERR_OUT_OF_MEMORY)
        fv_out_of_memory(error);
    else if (code == JERR_SOF_UNSUPPORTED ||
             (code == JERR_UNKNOWN_MARKER && decoder->errors.msg_parm.i[0] == JPEG_LS_FRAME) ||
             (code == JERR_BAD_PRECISION && decoder->info.data_precision == 12))
        fv_fail(error, FV_UNSUPPORTED,
                "This is a lossless, JPEG-LS or 12-bit JPEG file, which the daemon does not read. "
                "Save it "
                "as PNG or TIFF.");
    else
        fv_input_damaged(decoder->input, error, "%s", cause);
}

static void on_error(j_common_ptr info)
{
    record_failure(owner(info));
    longjmp(owner(info)->escape, 1);
}

static _Noreturn void refuse(FvJpegHostDecoder *decoder, const char *cause)
{
    if (decoder->ran_out)
        fv_input_truncated(decoder->input, decoder->error);
    fv_input_damaged(decoder->input, decoder->error, "%s", cause);
    longjmp(decoder->escape, 1);
}

/* ---- Irregular files, which are read where every pixel is there ---- */

static bool is_judged(const FvJpegHostDecoder *decoder)
{
    return !decoder->has_many_scans && !decoder->info.arith_code;
}

/* Whether the marker at `end` ends the present scan or one of its intervals, and no table. */
static bool ends_scan_data(FvJpegHostDecoder *decoder, const uint8_t *end)
{
    for (FvBytes *rest = &decoder->unsearched;; *rest = fv_bytes_from(*rest, 2)) {
        fv_jpeg_take_segment(rest);
        if (rest->size < 2 || rest->data >= end)
            return true;
        if ((rest->data[1] & ~7) != JPEG_RST0)
            return false;
    }
}

/* For the `size` bytes before `end`, which a scan has after its MCUs. Unless surplus.h clears
 * them, they may be damage, which `is_slight` only in the last bit of some coefficients. */
static void note_surplus(FvJpegHostDecoder *decoder, const uint8_t *end, size_t size,
                         bool is_slight)
{
    size_t before = decoder->ran_out ? 0 : (size_t)(end - decoder->input->file.data);
    FvBytes bytes = {end - FV_MIN(size, before), FV_MIN(size, before)};
    bool is_data = fv_jpeg_is_data(bytes);
    if (is_judged(decoder)) {
        decoder->has_surplus |= decoder->ran_out || is_data;
        return;
    }
    /* libjpeg adds what it had read ahead in earlier intervals, so `size` may pass the padding. */
    is_data = is_data && !(end[-1] == 0 && end[-2] != 0xff) && ends_scan_data(decoder, end);
    decoder->doubts += is_data && !is_slight;
    decoder->longest_doubt = FV_MAX(decoder->longest_doubt, is_data ? size : 0);
    fv_input_warn(decoder->input, junk_warning);
}

/* A writer's habit shows in every scan, and damage here or there. A few bytes show in only some,
 * since libjpeg says nothing of those that it has read ahead. */
static bool has_doubtful_scan(const FvJpegHostDecoder *decoder)
{
    size_t longest = decoder->longest_doubt;
    int habit = longest > READ_AHEAD ? FV_MAX(decoder->info.input_scan_number - 1, 2) : 2;
    return longest > MAX_UNJUDGED_JUNK || (decoder->doubts > 0 && decoder->doubts < habit);
}

static void judge_doubtful_scans(FvJpegHostDecoder *decoder)
{
    bool are_whole =
        decoder->scans && fv_jpeg_scans_are_whole(&decoder->info, decoder->scans, decoder->cancel);
    if (!fv_cancel_check(decoder->cancel, decoder->error) || !are_whole)
        refuse(decoder, "a scan has more data than blocks");
}

/* libjpeg-turbo 3 accepts these. Their scans have no blocks, and lack the tables for them. */
static bool is_lossless_frame(int marker)
{
    return marker == LOSSLESS_FRAME || marker == ARITHMETIC_LOSSLESS_FRAME;
}

/* libjpeg only warns of most damage, and goes on to make up pixels. At the end of the file it makes
 * up an end marker, and warns again if that comes before the last block. Arithmetic coding gives no
 * such sign. */
static void on_message(j_common_ptr common, int level)
{
    FvJpegHostDecoder *decoder = owner(common);
    const struct jpeg_decompress_struct *info = &decoder->info;
    int code = info->err->msg_code;
    bool is_in_header = info->input_scan_number == 0;
    if (code == JTRC_SOF && is_lossless_frame(info->err->msg_parm.i[0]))
        ERREXIT(common, JERR_SOF_UNSUPPORTED);
    if (level >= 0)
        return;
    decoder->ran_out |= code == JWRN_JPEG_EOF;
    if (code == JWRN_ADOBE_XFORM || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL)
        fv_input_warn(decoder->input, "The JPEG file has an invalid value in a header.");
    else if (code == JWRN_EXTRANEOUS_DATA && is_in_header)
        fv_input_warn(decoder->input, junk_warning);
    else if (code == JWRN_EXTRANEOUS_DATA)
        note_surplus(decoder, info->src->next_input_byte, (unsigned)info->err->msg_parm.i[0],
                     false);
    else if (code != JWRN_JPEG_EOF || is_in_header || info->arith_code)
        on_error(common);
}

/* Once every block is decoded, nothing that follows can spoil the image. So this judges the end of
 * the file, and keeps libjpeg from reading it. */
static void end_input(FvJpegHostDecoder *decoder)
{
    struct jpeg_decompress_struct *info = &decoder->info;
    int marker = info->unread_marker;
    FvBytes rest = {info->src->next_input_byte, info->src->bytes_in_buffer};
    if (marker == 0) {
        FvBytes junk = fv_jpeg_take_segment(&rest);
        marker = (int)fv_number_at(rest, 1, 1, true);
        rest = fv_bytes_from(rest, 2);
        if (junk.size > 0)
            note_surplus(decoder, junk.data + junk.size, junk.size,
                         info->Ah == 1 || (info->arith_code && junk.size <= READ_AHEAD));
        if (junk.size > FV_JPEG_SILENT_PADDING && marker == JPEG_EOI)
            fv_input_warn(decoder->input, junk_warning);
    }
    if ((marker & ~7) == JPEG_RST0 && FV_HAS_MARK(rest, 0, "\xff\xd9"))
        marker = JPEG_EOI; /* some encoders close their last interval like the others */
    if (decoder->ran_out || marker != JPEG_EOI)
        fv_input_warn(decoder->input, "The JPEG file has no end marker after its last scan. Every "
                                      "pixel was there.");
    if ((marker & ~7) == JPEG_RST0 && is_judged(decoder))
        decoder->has_surplus = true;
    FvJpegSurplus surplus = decoder->has_surplus
                                ? fv_jpeg_judge_surplus(decoder->scans, decoder->cancel)
                                : FV_JPEG_NO_SURPLUS;
    if (!fv_cancel_check(decoder->cancel, decoder->error) || surplus == FV_JPEG_SURPLUS_MCUS)
        refuse(decoder, "its scan has more blocks than its image");
    if (surplus == FV_JPEG_JUNK)
        fv_input_warn(decoder->input, junk_warning);
    info->unread_marker = JPEG_EOI;
    decoder->is_complete = true;
}

/* A component gets its quantization table with its first scan. */
static bool has_every_component(const struct jpeg_decompress_struct *info)
{
    for (int c = 0; c < info->num_components; c++)
        if (!info->comp_info[c].quant_table)
            return false;
    return true;
}

static bool has_every_scan(const struct jpeg_decompress_struct *info)
{
    if (info->input_iMCU_row < info->total_iMCU_rows)
        return false;
    for (int i = 0; info->progressive_mode && i < info->num_components * DCTSIZE2; i++)
        if (info->coef_bits[i / DCTSIZE2][i % DCTSIZE2] != 0)
            return false;
    return has_every_component(info);
}

static void begin_scan(FvJpegHostDecoder *decoder)
{
    struct jpeg_decompress_struct *info = &decoder->info;
    decoder->scan_number = info->input_scan_number;
    decoder->unsearched = (FvBytes){info->src->next_input_byte, info->src->bytes_in_buffer};
    if (info->arith_code)
        return;
    FvJpegScanRecord **end = decoder->scans ? &decoder->latest_scan->next : &decoder->scans;
    *end = decoder->latest_scan = fv_jpeg_record_scan(info);
}

static void on_progress(j_common_ptr info)
{
    FvJpegHostDecoder *decoder = owner(info);
    if (decoder->scan_number != decoder->info.input_scan_number)
        begin_scan(decoder);
    if (decoder->has_many_scans && !decoder->is_complete && has_every_scan(&decoder->info))
        end_input(decoder);
    if (decoder->info.input_scan_number > FV_JPEG_MAX_SCANS)
        fv_input_damaged(decoder->input, decoder->error, "it has more than %d scans",
                         FV_JPEG_MAX_SCANS);
    else if (fv_cancel_check(decoder->cancel, decoder->error))
        return;
    longjmp(decoder->escape, 1);
}

/* ---- The header ---- */

static void note_segment(FvJpegHostDecoder *decoder, int marker, FvBytes body)
{
    if (marker == FV_JPEG_EXIF && !decoder->exif.size && FV_HAS_MARK(body, 0, "Exif\0\0"))
        decoder->exif = body;
    if (marker == FV_JPEG_PROFILE && FV_HAS_MARK(body, 0, FV_JPEG_PROFILE_MARK) &&
        body.size > FV_JPEG_PIECE_HEADER_BYTES && body.data[FV_JPEG_PIECE_NUMBER_AT] > 0) {
        const uint8_t *numbers = body.data + FV_JPEG_PIECE_NUMBER_AT;
        decoder->profile_pieces[numbers[0] - 1] = fv_bytes_from(body, FV_JPEG_PIECE_HEADER_BYTES);
        decoder->profile_piece_count = numbers[1];
    }
}

/* Leaves segments where they lie. jpeg_save_markers would copy them, in quadratic time. */
static boolean on_segment(j_decompress_ptr info)
{
    FvBytes rest = {info->src->next_input_byte, info->src->bytes_in_buffer};
    size_t size = rest.size >= 2 ? FV_MAX(fv_be16(rest.data), 2) : SIZE_MAX;
    if (size > rest.size)
        ERREXIT(info, JERR_INPUT_EOF);
    else
        note_segment(info->client_data, info->unread_marker, (FvBytes){rest.data + 2, size - 2});
    info->src->skip_input_data(info, (long)size);
    return TRUE;
}

/* A profile with a piece missing is dropped. */
static void join_profile(const FvJpegHostDecoder *decoder)
{
    FvBuffer profile = {.pool = decoder->input->device->host_pool};
    FvError ignored = {0};
    bool is_whole = true;
    for (int i = 0; is_whole && i < decoder->profile_piece_count; i++) {
        FvBytes piece = decoder->profile_pieces[i];
        is_whole = piece.size && fv_buffer_append(&profile, piece.data, piece.size, &ignored);
    }
    if (is_whole)
        fv_input_keep_profile(decoder->input, (FvBytes){profile.data, profile.size});
    fv_buffer_free(&profile);
}

static void read_metadata(const FvJpegHostDecoder *decoder)
{
    const struct jpeg_decompress_struct *info = &decoder->info;
    FvMetadata *metadata = &decoder->input->metadata;
    if (info->density_unit == 1 || info->density_unit == 2) {
        double units_per_inch = info->density_unit == 1 ? 1 : FV_CENTIMETERS_PER_INCH;
        metadata->dpi_x = info->X_density * units_per_inch;
        metadata->dpi_y = info->Y_density * units_per_inch;
    }
    fv_exif_read(decoder->exif, metadata);
    join_profile(decoder);
}

static size_t coefficient_bytes(const struct jpeg_decompress_struct *info)
{
    size_t blocks = 0;
    for (int c = 0; c < info->num_components; c++)
        blocks += (size_t)info->comp_info[c].width_in_blocks * info->comp_info[c].height_in_blocks;
    return blocks * (sizeof(JBLOCK) + sizeof(uint64_t)); /* and a mask for surplus.h */
}

/* A download that stopped leaves zeros to the end of the file, and they would pass for blocks. */
static size_t size_without_zeros(FvBytes file)
{
    size_t size = file.size;
    while (size > 1 && file.data[size - 1] == 0)
        size--;
    return file.size - size > READ_AHEAD ? size + (file.data[size - 1] == 0xff) : file.size;
}

bool fv_jpeg_read_header(FvJpegHostDecoder *decoder, FvInput *input, FvError *error)
{
    struct jpeg_decompress_struct *info = &decoder->info;
    decoder->input = input;
    decoder->error = error;
    info->client_data = decoder;
    info->err = jpeg_std_error(&decoder->errors);
    decoder->errors.error_exit = on_error;
    decoder->errors.emit_message = on_message;
    if (setjmp(decoder->escape))
        return false;

    jpeg_create_decompress(info);
    jpeg_mem_src(info, input->file.data, size_without_zeros(input->file));
    jpeg_set_marker_processor(info, FV_JPEG_EXIF, on_segment);
    jpeg_set_marker_processor(info, FV_JPEG_PROFILE, on_segment);
    jpeg_read_header(info, TRUE);
    if (info->out_color_space == JCS_UNKNOWN)
        return fv_input_damaged(input, error, "it has %d components", info->num_components);

    decoder->scan = (FvBytes){info->src->next_input_byte, info->src->bytes_in_buffer};
    decoder->has_many_scans = jpeg_has_multiple_scans(info);
    read_metadata(decoder);
    input->scratch_bytes = (size_t)info->image_width * 4 * 4 * ROWS_AT_ONCE +
                           (decoder->has_many_scans ? coefficient_bytes(info) : 0);
    return fv_input_describe(input, info->image_width, info->image_height,
                             info->num_components == 1 ? 1 : 3, FV_U8, error);
}

/* ---- The pixels ---- */

static void read_rows(struct jpeg_decompress_struct *info, uint8_t *pixels)
{
    size_t row_bytes = (size_t)info->output_width * (size_t)info->output_components;
    while (info->output_scanline < info->output_height) {
        JSAMPROW rows[ROWS_AT_ONCE];
        JDIMENSION count = FV_MIN(ROWS_AT_ONCE, info->output_height - info->output_scanline);
        for (JDIMENSION i = 0; i < count; i++)
            rows[i] = pixels + (info->output_scanline + i) * row_bytes;
        jpeg_read_scanlines(info, rows, count);
    }
}

/* Inks are taken to be inverted with or without Adobe's marker, as Pillow takes them. */
static void read_cmyk_rows(FvJpegHostDecoder *decoder, uint8_t *pixels)
{
    struct jpeg_decompress_struct *info = &decoder->info;
    JDIMENSION width = info->output_width;
    JSAMPARRAY inks = info->mem->alloc_sarray((j_common_ptr)info, JPOOL_IMAGE, width * 4, 1);
    decoder->cmyk = fv_cmyk_open(decoder->input->metadata.profile, true);
    for (; info->output_scanline < info->output_height; pixels += (size_t)width * 3) {
        jpeg_read_scanlines(info, inks, 1);
        fv_cmyk_to_rgb(&decoder->cmyk, pixels, inks[0], width);
    }
}

bool fv_jpeg_decode_on_host(FvJpegHostDecoder *decoder, const FvCancelToken *cancel, FvError *error)
{
    struct jpeg_decompress_struct *info = &decoder->info;
    if (!fv_input_pixels(decoder->input, error))
        return false;
    decoder->cancel = cancel;
    decoder->error = error;
    decoder->progress.progress_monitor = on_progress;
    info->progress = &decoder->progress;
    info->scale_num = 1;
    info->scale_denom = (unsigned)decoder->input->shrink;
    if (setjmp(decoder->escape))
        return false;

    jpeg_start_decompress(info);
    if (!decoder->is_complete && (decoder->ran_out || !has_every_component(info)))
        refuse(decoder, "it lacks the scan of a component");
    if (info->out_color_space == JCS_CMYK)
        read_cmyk_rows(decoder, decoder->input->stored.data);
    else
        read_rows(info, decoder->input->stored.data);
    if (!decoder->has_many_scans)
        end_input(decoder);
    if (has_doubtful_scan(decoder))
        judge_doubtful_scans(decoder);
    jpeg_finish_decompress(info);
    return true;
}

void fv_jpeg_close_decoder(FvJpegHostDecoder *decoder)
{
    fv_cmyk_close(&decoder->cmyk);
    jpeg_destroy_decompress(&decoder->info);
}
