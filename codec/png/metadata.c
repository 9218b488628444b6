#include "codec/png/metadata.h"

#include "codec/bytes.h"
#include "codec/metadata/xmp.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { PHYS_BYTES = 9, PER_METER = 1, MAX_SCAL_BYTES = 80, MAX_SCALING_BYTES = 256 };

static const double meters_per_inch = 0.0254;

void fv_png_metadata_collect(FvPngMetadataChunks *chunks, FvChunk chunk, bool is_early)
{
    FvChunk *kept = fv_chunk_is(chunk, "pHYs")   ? &chunks->resolution
                    : fv_chunk_is(chunk, "sCAL") ? &chunks->scale
                    : fv_chunk_is(chunk, "eXIf") ? &chunks->exif
                    : is_early                   ? fv_png_color_slot(&chunks->color, chunk)
                                                 : NULL;
    if (kept && !kept->data)
        *kept = chunk;
}

/* Whole pixels a meter cannot say 300 dpi, so the nearest that they can say stands for it. */
static double dots_per_inch(uint32_t per_meter)
{
    double exact = per_meter * meters_per_inch;
    return fabs(exact - round(exact)) <= meters_per_inch / 2 ? round(exact) : exact;
}

/* The subject's scale: a unit, and a pixel's width and height as text. */
static void read_scale(FvChunk chunk, FvMetadata *metadata)
{
    char text[MAX_SCAL_BYTES + 2] = "";
    if (chunk.size == 0 || chunk.size > MAX_SCAL_BYTES || chunk.data[0] != PER_METER)
        return;
    memcpy(text, chunk.data + 1, chunk.size - 1);
    double width = strtod(text, NULL), height = strtod(text + strlen(text) + 1, NULL);
    if (width > 0 && height > 0) {
        metadata->dpi_x = meters_per_inch / width;
        metadata->dpi_y = meters_per_inch / height;
        metadata->is_calibrated = true;
    }
}

void fv_png_metadata_read(const FvPngMetadataChunks *chunks, FvInput *input)
{
    fv_png_color_read(&chunks->color, input);
    const uint8_t *resolution = chunks->resolution.data;
    if (chunks->resolution.size == PHYS_BYTES && resolution[8] == PER_METER) {
        input->metadata.dpi_x = dots_per_inch(fv_be32(resolution));
        input->metadata.dpi_y = dots_per_inch(fv_be32(resolution + 4));
    }
    read_scale(chunks->scale, &input->metadata);
    if (chunks->exif.data)
        fv_exif_read(chunks->exif, &input->metadata);
}

size_t fv_png_metadata_bound(const FvMetadata *metadata)
{
    return fv_png_color_bound(metadata) + fv_chunks_bound(PHYS_BYTES) +
           fv_chunks_bound(MAX_SCAL_BYTES) + MAX_SCALING_BYTES +
           (fv_has_credits(&metadata->credits) ? 2 * FV_MAX_XMP : 0);
}

static bool append_scale(FvBuffer *file, const FvMetadata *metadata, FvError *error)
{
    char text[MAX_SCAL_BYTES];
    int size = snprintf(text, sizeof text, "%c%.12g%c%.12g", PER_METER,
                        meters_per_inch / metadata->dpi_x, 0, meters_per_inch / metadata->dpi_y);
    return fv_chunk_append(file, "sCAL", (FvBytes){(const uint8_t *)text, (size_t)size}, error);
}

/* In UTF-8, not compressed, and in no language. */
static bool append_text(FvBuffer *file, const char *keyword, const void *text, size_t size,
                        FvError *error)
{
    uint8_t data[32 + FV_MAX_XMP] = {0};
    uint8_t *end = mempcpy((uint8_t *)stpcpy((char *)data, keyword) + 5, text, size);
    return size == 0 || fv_chunk_append(file, "iTXt", (FvBytes){data, (size_t)(end - data)}, error);
}

static bool append_credits(FvBuffer *file, const FvMetadata *metadata, FvError *error)
{
    const FvCredits *credits = &metadata->credits;
    char room[FV_MAX_XMP];
    FvBytes xmp = fv_xmp_write(metadata, room);
    return append_text(file, "Copyright", credits->copyright, strlen(credits->copyright), error) &&
           append_text(file, "Author", credits->creator, strlen(credits->creator), error) &&
           append_text(file, "XML:com.adobe.xmp", xmp.data, xmp.size, error);
}

bool fv_png_metadata_append(FvBuffer *file, const FvMetadata *metadata, FvError *error)
{
    if (!fv_png_color_append(file, metadata, error) ||
        (fv_has_credits(&metadata->credits) && !append_credits(file, metadata, error)) ||
        (metadata->is_calibrated && !append_scale(file, metadata, error)))
        return false;
    if (!fv_resolution_fits(metadata, 1 / meters_per_inch, INT32_MAX))
        return true;
    uint8_t resolution[PHYS_BYTES] = {[8] = PER_METER};
    fv_put_be(resolution, (uint32_t)lround(metadata->dpi_x / meters_per_inch), 4);
    fv_put_be(resolution + 4, (uint32_t)lround(metadata->dpi_y / meters_per_inch), 4);
    return fv_chunk_append(file, "pHYs", (FvBytes){resolution, PHYS_BYTES}, error);
}

static void seal_number(FvBuffer *chunks, const char *keyword, double number)
{
    char *data = (char *)chunks->data + chunks->size + FV_CHUNK_HEAD;
    fv_chunk_seal(chunks, "tEXt", (size_t)sprintf(data, "%s%c%.17g", keyword, 0, number));
}

bool fv_png_insert_scaling(FvBuffer *file, FvScaling scaling, uint32_t top, FvError *error)
{
    if (scaling.scale == 0)
        return true;
    uint8_t room[MAX_SCALING_BYTES];
    FvBuffer chunks = {.data = room};

    /* A name, the range of the integers, the linear equation with its two parameters, no unit. */
    uint8_t *data = room + FV_CHUNK_HEAD, *at = mempcpy(data, "value", sizeof "value");
    fv_put_be(at, 0, 4);
    fv_put_be(at + 4, top, 4);
    at = mempcpy(at + 8, (const uint8_t[]){0, 2, 0}, 3);
    at += sprintf((char *)at, "%.17g%c%.17g", scaling.offset, 0, scaling.scale * top);
    fv_chunk_seal(&chunks, "pCAL", (size_t)(at - data));
    seal_number(&chunks, "scale", scaling.scale);
    seal_number(&chunks, "offset", scaling.offset);
    return fv_buffer_insert(file, FV_PNG_SIGNATURE_BYTES + fv_chunks_bound(FV_IHDR_BYTES),
                            (FvBytes){room, chunks.size}, error);
}
