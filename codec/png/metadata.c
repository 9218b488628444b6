#include "codec/png/metadata.h"

#include "codec/bytes.h"

#include <math.h>

enum { PHYS_BYTES = 9, PER_METER = 1 };

static const double meters_per_inch = 0.0254;

void fv_png_notes_add(FvPngNotes *notes, FvChunk chunk, bool is_early)
{
    FvChunk *kept = fv_chunk_is(chunk, "pHYs")   ? &notes->resolution
                    : fv_chunk_is(chunk, "eXIf") ? &notes->exif
                    : is_early                   ? fv_png_color_slot(&notes->color, chunk)
                                                 : NULL;
    if (kept && !kept->data && fv_chunk_is_intact(chunk))
        *kept = chunk;
}

/* Whole pixels a meter cannot say 300 dpi, so the nearest that they can say stands for it. */
static double dots_per_inch(uint32_t per_meter)
{
    double exact = per_meter * meters_per_inch;
    return fabs(exact - round(exact)) <= meters_per_inch / 2 ? round(exact) : exact;
}

static uint32_t dots_per_meter(double dpi)
{
    return (uint32_t)fmin(fmax(round(dpi / meters_per_inch), 1), INT32_MAX);
}

void fv_png_notes_read(const FvPngNotes *notes, FvSource *source)
{
    fv_png_color_read(&notes->color, source);
    const uint8_t *resolution = notes->resolution.data;
    if (notes->resolution.size == PHYS_BYTES && resolution[8] == PER_METER) {
        source->metadata.dpi_x = dots_per_inch(fv_be32(resolution));
        source->metadata.dpi_y = dots_per_inch(fv_be32(resolution + 4));
    }
    if (notes->exif.data)
        fv_exif_read(notes->exif, &source->metadata);
}

size_t fv_png_metadata_bound(const FvMetadata *metadata)
{
    return fv_png_color_bound(metadata) + FV_CHUNK_HEAD + PHYS_BYTES + FV_CHUNK_TAIL;
}

bool fv_png_metadata_append(FvBuffer *file, const FvMetadata *metadata, FvError *error)
{
    if (!fv_png_color_append(file, metadata, error))
        return false;
    if (metadata->dpi_x <= 0 || metadata->dpi_y <= 0)
        return true;
    uint8_t resolution[PHYS_BYTES] = {[8] = PER_METER};
    fv_put_be32(resolution, dots_per_meter(metadata->dpi_x));
    fv_put_be32(resolution + 4, dots_per_meter(metadata->dpi_y));
    return fv_chunk_append(file, "pHYs", (FvBytes){resolution, PHYS_BYTES}, error);
}
