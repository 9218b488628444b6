#include "codec/jpeg/encoder.h"

#include "codec/jpeg/huffman.h"
#include "codec/jpeg/small/planes.h"

/* Optimal Huffman tables more than double libjpeg's time. Those of a larger image are therefore
 * fitted to a sample of it, which costs a few parts in a thousand. */
enum {
    MAX_UNSAMPLED_PIXELS = 512 << 10,
    MAX_SAMPLE_PIXELS = 128 << 10,
    FEWEST_PARTS = 8,
    MCU_SIDE = 16
};
enum { ROWS_AT_ONCE = 64, HEADER_BYTES = 4096, USUAL_COMPRESSION = 6 };

typedef struct {
    struct jpeg_compress_struct info;
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    struct jpeg_progress_mgr progress;
    jpeg_scan_info scans[FV_JPEG_MAX_CHOSEN_SCANS];
    jvirt_barray_ptr arrays[3];
    jmp_buf escape;
    FvBuffer *file;
    const FvCancelToken *cancel;
    FvError *error;
} Encoder;

static void on_error(j_common_ptr info)
{
    Encoder *encoder = info->client_data;
    char cause[JMSG_LENGTH_MAX];
    info->err->format_message(info, cause);
    if (info->err->msg_code == JERR_OUT_OF_MEMORY)
        fv_out_of_memory(encoder->error);
    else
        fv_fail(encoder->error, FV_INTERNAL, "The JPEG encoder failed: %s.", cause);
    longjmp(encoder->escape, 1);
}

static void on_progress(j_common_ptr info)
{
    Encoder *encoder = info->client_data;
    if (!fv_cancel_check(encoder->cancel, encoder->error))
        longjmp(encoder->escape, 1);
}

static void make_room(j_compress_ptr info)
{
    Encoder *encoder = info->client_data;
    FvBuffer *file = encoder->file;
    size_t samples = (size_t)info->image_width * info->image_height * info->input_components;
    size_t room = HEADER_BYTES + samples / USUAL_COMPRESSION;
    if (!fv_buffer_reserve(file, file->size + room, encoder->error))
        longjmp(encoder->escape, 1);
    info->dest->next_output_byte = file->data + file->size;
    info->dest->free_in_buffer = file->capacity - file->size;
}

static boolean on_full(j_compress_ptr info)
{
    Encoder *encoder = info->client_data;
    encoder->file->size = encoder->file->capacity;
    make_room(info);
    return TRUE;
}

static void on_end(j_compress_ptr info)
{
    Encoder *encoder = info->client_data;
    encoder->file->size = encoder->file->capacity - info->dest->free_in_buffer;
}

static void configure(struct jpeg_compress_struct *info, FvImage pixels,
                      const FvJpegSettings *settings)
{
    info->image_width = (JDIMENSION)pixels.width;
    info->image_height = (JDIMENSION)pixels.height;
    info->input_components = pixels.channels;
    info->in_color_space = pixels.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(info);
    for (int table = 0; table < FV_COUNT(settings->quantization); table++)
        for (int i = 0; i < DCTSIZE2; i++)
            info->quant_tbl_ptrs[table]->quantval[i] = settings->quantization[table][i];
    info->optimize_coding = TRUE;
    if (!settings->halves_chroma)
        info->comp_info[0].h_samp_factor = info->comp_info[0].v_samp_factor = 1;
    info->write_JFIF_header = FALSE;
}

/* With several `parts`, each row of MCUs gives only one of them, and the next row another. */
static void write_pixels(struct jpeg_compress_struct *info, FvImage pixels, int parts)
{
    info->image_width =
        (JDIMENSION)(parts > 1 ? pixels.width / parts / MCU_SIDE * MCU_SIDE : pixels.width);
    jpeg_start_compress(info, TRUE);
    while (info->next_scanline < info->image_height) {
        JSAMPROW rows[ROWS_AT_ONCE];
        int first = (int)info->next_scanline, count = FV_MIN(ROWS_AT_ONCE, pixels.height - first);
        for (int y = first; y < first + count; y++) {
            int x = 3 * (y / MCU_SIDE) % parts * pixels.width / parts / MCU_SIDE * MCU_SIDE;
            rows[y - first] = (uint8_t *)pixels.data + y * pixels.y_stride + x * pixels.x_stride;
        }
        jpeg_write_scanlines(info, rows, (JDIMENSION)count);
    }
    jpeg_finish_compress(info);
}

/* The sample is one of so many parts of the image. */
static int part_count(FvImage pixels)
{
    if (fv_pixel_count(pixels) <= MAX_UNSAMPLED_PIXELS ||
        FV_MIN(pixels.width, pixels.height) < FEWEST_PARTS * MCU_SIDE)
        return 1;
    int parts = FEWEST_PARTS;
    while (fv_pixel_count(pixels) / parts > MAX_SAMPLE_PIXELS &&
           2 * parts * MCU_SIDE <= FV_MIN(pixels.width, pixels.height))
        parts *= 2;
    return parts;
}

static void fit_tables_to_sample(Encoder *encoder, FvImage pixels)
{
    struct jpeg_compress_struct *info = &encoder->info;
    JHUFF_TBL *tables[] = {info->dc_huff_tbl_ptrs[0], info->ac_huff_tbl_ptrs[0],
                           info->dc_huff_tbl_ptrs[1], info->ac_huff_tbl_ptrs[1]};
    JHUFF_TBL standard[FV_COUNT(tables)];
    for (int i = 0; i < FV_COUNT(tables); i++)
        standard[i] = *tables[i];
    size_t size = encoder->file->size;
    write_pixels(info, pixels, part_count(pixels));
    encoder->file->size = size;
    for (int i = 0; i < FV_COUNT(tables); i++)
        fv_jpeg_complete_codes(tables[i], &standard[i]);
    info->optimize_coding = FALSE;
}

/* In libjpeg's arrays, which hold whole MCUs. */
static void allocate_planes(Encoder *encoder, FvJpegPlanes *planes, FvImage pixels)
{
    j_common_ptr common = (j_common_ptr)&encoder->info;
    int side = encoder->info.comp_info[0].h_samp_factor;
    for (int c = 0; c < planes->count; c++) {
        FvJpegPlane *plane = &planes->of[c];
        plane->across = FV_DIV_UP(pixels.width, c ? side * DCTSIZE : DCTSIZE);
        plane->down = FV_DIV_UP(pixels.height, c ? side * DCTSIZE : DCTSIZE);
        JDIMENSION across = (JDIMENSION)FV_ROUND_UP(plane->across, c ? 1 : side);
        JDIMENSION down = (JDIMENSION)FV_ROUND_UP(plane->down, c ? 1 : side);
        encoder->arrays[c] =
            common->mem->request_virt_barray(common, JPOOL_IMAGE, FALSE, across, down, down);
        common->mem->realize_virt_arrays(common);
        plane->rows = common->mem->access_virt_barray(common, encoder->arrays[c], 0, down, TRUE);
    }
}

static void write_chosen_coefficients(Encoder *encoder, FvImage pixels,
                                      const FvJpegSettings *settings)
{
    struct jpeg_compress_struct *info = &encoder->info;
    FvJpegPlanes planes = {
        .count = pixels.channels, .settings = settings, .cancel = encoder->cancel};
    allocate_planes(encoder, &planes, pixels);
    fv_jpeg_transform(&planes, pixels);
    fv_jpeg_quantize_by_trellis(&planes);
    on_progress((j_common_ptr)info);
    info->num_scans = fv_jpeg_choose_scans(encoder->scans, &planes);
    info->scan_info = encoder->scans;
    jpeg_write_coefficients(info, encoder->arrays);
    jpeg_finish_compress(info);
}

static bool compress(Encoder *encoder, FvImage pixels, const FvJpegSettings *settings)
{
    struct jpeg_compress_struct *info = &encoder->info;
    if (setjmp(encoder->escape))
        return false;
    jpeg_create_compress(info);
    info->dest = &encoder->destination;
    info->progress = &encoder->progress;
    configure(info, pixels, settings);
    if (settings->is_small) {
        write_chosen_coefficients(encoder, pixels, settings);
        return true;
    }
    if (part_count(pixels) > 1)
        fit_tables_to_sample(encoder, pixels);
    write_pixels(info, pixels, 1);
    return true;
}

bool fv_jpeg_encode_on_host(FvBuffer *file, FvImage pixels, const FvJpegSettings *settings,
                            const FvCancelToken *cancel, FvError *error)
{
    Encoder encoder = {
        .destination = {.init_destination = make_room,
                        .empty_output_buffer = on_full,
                        .term_destination = on_end},
        .progress.progress_monitor = on_progress,
        .file = file,
        .cancel = cancel,
        .error = error,
    };
    encoder.info.client_data = &encoder;
    encoder.info.err = jpeg_std_error(&encoder.errors);
    encoder.errors.error_exit = on_error;
    bool done = compress(&encoder, pixels, settings);
    jpeg_destroy_compress(&encoder.info);
    return done;
}

size_t fv_jpeg_encode_scratch(FvImage pixels, const FvJpegSettings *settings)
{
    size_t coefficients = fv_jpeg_coefficient_count(pixels, settings) * sizeof(JCOEF);
    return settings->is_small ? coefficients : coefficients / part_count(pixels);
}
