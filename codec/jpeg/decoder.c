#include "codec/jpeg/decoder.h"

#include "codec/bytes.h"

#include <ctype.h>

enum {
    MAX_SCANS = 500, /* each is a pass over the whole picture, and real files have about ten */
    MAX_STRAY_BYTES = 8,
    ROWS_AT_ONCE = 16,
};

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
        fv_source_describe(decoder->source, decoder->info.image_width, decoder->info.image_height,
                           1, FV_U8, error);
    if (code == JWRN_JPEG_EOF || code == JERR_INPUT_EOF)
        fv_source_truncated(decoder->source, error);
    else if (code == JERR_OUT_OF_MEMORY)
        fv_out_of_memory(error);
    else if (code == JERR_SOF_UNSUPPORTED ||
             (code == JERR_BAD_PRECISION && decoder->info.data_precision == 12))
        fv_fail(error, FV_UNSUPPORTED,
                "This is a lossless or 12-bit JPEG file, which the daemon does not read. Save it "
                "as PNG or TIFF.");
    else
        fv_source_damaged(decoder->source, error, "%s", cause);
}

static void on_error(j_common_ptr info)
{
    record_failure(owner(info));
    longjmp(owner(info)->escape, 1);
}

/* Cameras pad their scans, with a few bytes or with zeros. Any more is data that the decoder did
 * not get to, because damage made it lose its place. */
static bool is_padding(const FvJpegHostDecoder *decoder, size_t count)
{
    if (decoder->info.input_scan_number == 0 || count <= MAX_STRAY_BYTES)
        return true;
    const uint8_t *end = decoder->info.src->next_input_byte;
    size_t others = 0;
    for (size_t i = 1; i <= FV_MIN(count, (size_t)(end - decoder->source->file.data)); i++)
        others += *(end - i) != 0;
    return others <= MAX_STRAY_BYTES;
}

/* libjpeg only warns of most damage, and goes on to make up pixels. */
static void on_message(j_common_ptr info, int level)
{
    int code = info->err->msg_code;
    bool is_harmless = level >= 0 || code == JWRN_ADOBE_XFORM || code == JWRN_JFIF_MAJOR ||
                       code == JWRN_NOT_SEQUENTIAL ||
                       (code == JWRN_EXTRANEOUS_DATA &&
                        is_padding(owner(info), (unsigned)info->err->msg_parm.i[0]));
    if (!is_harmless)
        on_error(info);
}

static void on_progress(j_common_ptr info)
{
    FvJpegHostDecoder *decoder = owner(info);
    if (decoder->info.input_scan_number > MAX_SCANS)
        fv_source_damaged(decoder->source, decoder->error, "it has more than %d scans", MAX_SCANS);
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
    FvBuffer profile = {.pool = decoder->source->device->host_pool};
    FvError ignored = {0};
    bool is_whole = true;
    for (int i = 0; is_whole && i < decoder->profile_piece_count; i++) {
        FvBytes piece = decoder->profile_pieces[i];
        is_whole = piece.size && fv_buffer_append(&profile, piece.data, piece.size, &ignored);
    }
    if (is_whole)
        fv_source_keep_profile(decoder->source, (FvBytes){profile.data, profile.size});
    fv_buffer_free(&profile);
}

static void read_metadata(const FvJpegHostDecoder *decoder)
{
    const struct jpeg_decompress_struct *info = &decoder->info;
    FvMetadata *metadata = &decoder->source->metadata;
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
    return blocks * sizeof(JBLOCK);
}

bool fv_jpeg_read_header(FvJpegHostDecoder *decoder, FvSource *source, FvError *error)
{
    struct jpeg_decompress_struct *info = &decoder->info;
    decoder->source = source;
    decoder->error = error;
    info->client_data = decoder;
    info->err = jpeg_std_error(&decoder->errors);
    decoder->errors.error_exit = on_error;
    decoder->errors.emit_message = on_message;
    if (setjmp(decoder->escape))
        return false;

    jpeg_create_decompress(info);
    jpeg_mem_src(info, source->file.data, source->file.size);
    jpeg_set_marker_processor(info, FV_JPEG_EXIF, on_segment);
    jpeg_set_marker_processor(info, FV_JPEG_PROFILE, on_segment);
    jpeg_read_header(info, TRUE);
    if (info->out_color_space == JCS_UNKNOWN)
        return fv_source_damaged(source, error, "it has %d components", info->num_components);

    decoder->scan = (FvBytes){info->src->next_input_byte, info->src->bytes_in_buffer};
    decoder->has_many_scans = jpeg_has_multiple_scans(info);
    read_metadata(decoder);
    source->scratch_bytes = (size_t)info->image_width * 4 * 4 * ROWS_AT_ONCE +
                            (decoder->has_many_scans ? coefficient_bytes(info) : 0);
    return fv_source_describe(source, info->image_width, info->image_height,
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
    decoder->cmyk = fv_cmyk_open(decoder->source->metadata.profile, true);
    for (; info->output_scanline < info->output_height; pixels += (size_t)width * 3) {
        jpeg_read_scanlines(info, inks, 1);
        fv_cmyk_to_rgb(&decoder->cmyk, pixels, inks[0], width);
    }
}

bool fv_jpeg_decode_on_host(FvJpegHostDecoder *decoder, const FvCancelToken *cancel, FvError *error)
{
    struct jpeg_decompress_struct *info = &decoder->info;
    if (!fv_source_pixels(decoder->source, error))
        return false;
    decoder->cancel = cancel;
    decoder->error = error;
    decoder->progress.progress_monitor = on_progress;
    info->progress = &decoder->progress;
    info->scale_num = 1;
    info->scale_denom = (unsigned)decoder->source->shrink;
    if (setjmp(decoder->escape))
        return false;

    jpeg_start_decompress(info);
    if (info->out_color_space == JCS_CMYK)
        read_cmyk_rows(decoder, decoder->source->stored.data);
    else
        read_rows(info, decoder->source->stored.data);
    jpeg_finish_decompress(info);
    return true;
}

void fv_jpeg_close_decoder(FvJpegHostDecoder *decoder)
{
    fv_cmyk_close(&decoder->cmyk);
    jpeg_destroy_decompress(&decoder->info);
}
