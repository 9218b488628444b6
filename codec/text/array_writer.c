/* Writes CSV, and bare JSON arrays. */
#include "codec/text/print.h"
#include "codec/writer.h"

static void store_csv(FvSink *sink, FvExec *x, FvImage image)
{
    if (image.kind == FV_SPECTRUM)
        fv_fail_parameter(x->error, FV_UNUSABLE, "format",
                          "CSV cannot hold an image's complex spectrum. Ask for format=npy.");
    else if (image.channels > 1 && !fv_is_signal_or_its_spectrum(image))
        fv_fail_parameter(x->error, FV_UNUSABLE, "format",
                          "The result has %d channels, and CSV holds one. Ask for format=npy, or "
                          "end with the step channel.",
                          image.channels);
    fv_sink_download(sink, x, image);
}

static size_t host_bytes(const FvSink *sink)
{
    return fv_image_bytes(sink->pixels) + fv_print_bound(sink->pixels);
}

static bool encode(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    if (!fv_buffer_reserve(&sink->file, fv_print_bound(sink->pixels), error))
        return false;
    FvPrintStyle style = sink->options.format == FV_FORMAT_CSV ? FV_PRINT_CSV : FV_PRINT_JSON;
    char *text = (char *)sink->file.data;
    char *end = fv_print_samples(text, sink->pixels, style, cancel, error);
    if (end && style == FV_PRINT_JSON)
        *end++ = '\n';
    sink->file.size = end ? (size_t)(end - text) : 0;
    return end != NULL;
}

const FvWriter fv_csv_writer = {
    .max_depth = 32,
    .max_side = FV_MAX_SIDE,
    .store = store_csv,
    .host_bytes = host_bytes,
    .encode = encode,
};

const FvWriter fv_json_writer = {
    .max_depth = 32,
    .max_side = FV_MAX_SIDE,
    .keeps_alpha = true,
    .host_bytes = host_bytes,
    .encode = encode,
};
