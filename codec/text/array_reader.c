#include "codec/text/array_reader.h"

#include "codec/text/encoding.h"
#include "codec/text/tokens.h"

bool fv_array_begin(FvInput *input, FvError *error)
{
    FvArrayText *state = input->state;
    FvBytes *text = &state->records.text;
    state->utf8.pool = input->device->host_pool;
    if (!fv_text_to_utf8(input->file, &state->utf8, text, error))
        return false;
    input->scratch_bytes = state->utf8.capacity;
    for (; text->size; text->size--) {
        uint8_t last = text->data[text->size - 1];
        if (last && last != FV_DOS_END_OF_FILE && last != '\n' && last != '\r')
            break;
    }
    return true;
}

bool fv_array_describe(FvInput *input, FvError *error)
{
    FvRecords *r = &((FvArrayText *)input->state)->records;
    int64_t count = (int64_t)fv_records_count(r);
    if (r->column == FV_ALL_COLUMNS)
        return fv_input_describe(input, r->width - r->first_column, count, 1, FV_F32, error);
    if (!fv_input_describe(input, count, 1, 1, FV_F32, error))
        return false;
    input->stored.kind = FV_SIGNAL;
    return true;
}

bool fv_array_decode(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    float *values = fv_input_pixels(input, error);
    FvArrayText *state = input->state;
    return values && fv_records_parse(&state->records, values, &input->rounding, cancel, error);
}

void fv_array_close(FvInput *input)
{
    FvArrayText *state = input->state;
    fv_buffer_free(&state->utf8);
}
