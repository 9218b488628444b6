/* Any text is read as numbers or refused with a reason, and what is read survives being printed. */
#include "codec/format.h"
#include "codec/text/print.h"
#include "tests/fuzz/fuzz.h"

static FvInput *read_text(FvBytes file, FvReadOptions options)
{
    if (fv_format_info(fv_sniff(file))->library) /* such as SVG, which only a helper reads */
        return NULL;
    FvError error = {0};
    options.max_pixels = FUZZ_MAX_PIXELS;
    FvInput *input = fv_input_open(fuzz_device(), file, &options, &error);
    bool decoded = input && fv_input_decode(input, NULL, &error);
    fuzz_require(decoded != fv_failed(&error), "a failure, and only that, has a reason");
    fuzz_require(error.status != FV_INTERNAL, "the file gets the blame");
    if (decoded)
        return input;
    fv_input_close(input);
    return NULL;
}

static void print_and_read_again(FvImage image)
{
    char *text = malloc(fv_print_bound(image));
    char *end = fv_print_samples(text, image, FV_PRINT_JSON, NULL, &(FvError){0});
    FvInput *again = read_text((FvBytes){(uint8_t *)text, end - text}, (FvReadOptions){0});
    fuzz_require(again && again->stored.width == image.width &&
                     again->stored.height == image.height,
                 "what is printed reads back in its shape");
    const float *before = image.data, *after = again->stored.data;
    for (size_t i = 0; i < fv_sample_count(image); i++)
        fuzz_require(isfinite(before[i]) ? before[i] == after[i] : isnan(after[i]),
                     "each number reads back as it was");
    fv_input_close(again);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const FvReadOptions ways[] = {
        {.column = ""},
        {.column = "all", .decimal = ','},
        {.column = "1"},
        {.column = "v", .decimal = '.', .table = FV_TABLE_AS_KERNEL},
        {.table = FV_TABLE_ANY_COLUMN},
    };
    FvInput *input = read_text((FvBytes){data, size}, ways[size % FV_COUNT(ways)]);
    FvFormat format = input ? fv_input_header(input)->format : FV_FORMAT_DEFAULT;
    if (format == FV_FORMAT_CSV || format == FV_FORMAT_JSON)
        print_and_read_again(input->stored);
    fv_input_close(input);
    fuzz_require(fv_pool_usage(fuzz_device()->host_pool).used == 0, "all memory is returned");
    return 0;
}
