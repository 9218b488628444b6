#include "codec/text/array_reader.h"

#include "codec/text/encoding.h"
#include "codec/text/tokens.h"

bool fv_array_begin(FvSource *source, FvError *error)
{
    FvArrayText *state = source->state;
    FvBytes *text = &state->records.text;
    state->utf8.pool = source->device->host_pool;
    if (!fv_text_to_utf8(source->file, &state->utf8, text, error))
        return false;
    source->scratch_bytes = state->utf8.capacity;
    for (; text->size; text->size--) {
        uint8_t last = text->data[text->size - 1];
        if (last && last != FV_DOS_END_OF_FILE && last != '\n' && last != '\r')
            break;
    }
    return true;
}

bool fv_array_describe(FvSource *source, FvError *error)
{
    FvRecords *r = &((FvArrayText *)source->state)->records;
    int64_t count = (int64_t)fv_records_count(r);
    if (r->column == FV_ALL_COLUMNS)
        return fv_source_describe(source, r->width - r->first_column, count, 1, FV_F32, error);
    if (!fv_source_describe(source, count, 1, 1, FV_F32, error))
        return false;
    source->stored.kind = FV_SIGNAL;
    return true;
}

bool fv_array_decode(FvSource *source, const FvCancelToken *cancel, FvError *error)
{
    float *values = fv_source_pixels(source, error);
    FvArrayText *state = source->state;
    return values && fv_records_parse(&state->records, values, &state->rounding, cancel, error) &&
           fv_array_check_rounding(source, error);
}

bool fv_array_check_rounding(FvSource *source, FvError *error)
{
    const char *warning = NULL;
    if (source->options.table != FV_TABLE_ANY_COLUMN &&
        !fv_rounding_check(&((FvArrayText *)source->state)->rounding, &warning, error))
        return false;
    if (warning)
        fv_source_warn(source, warning);
    return true;
}

void fv_array_close(FvSource *source)
{
    FvArrayText *state = source->state;
    fv_buffer_free(&state->utf8);
}
