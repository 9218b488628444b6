#include "codec/csv/dialect.h"

#include "codec/bytes.h"

#include <ctype.h>

#define SAMPLE_BYTES (128 * FV_KIB)
#define WIDE_SAMPLE_BYTES (16 * FV_MIB)

/* It reaches past a very wide header to a few rows. A single long row is cut short. */
static size_t sample_size(FvBytes text)
{
    FvBytes head = {text.data, FV_MIN(text.size, WIDE_SAMPLE_BYTES)}, rest = head;
    fv_next_line(&rest);
    if (!rest.size)
        return FV_MIN(text.size, SAMPLE_BYTES);
    rest = fv_bytes_from(head, SAMPLE_BYTES);
    for (int i = 0; i < 4; i++)
        fv_next_line(&rest);
    return head.size - rest.size;
}

/* The score is first the number of rows that hold any number, and then the bytes of those. */
static size_t split(FvSample *sample, FvBytes head, bool is_whole, char delimiter)
{
    FvCursor cursor = fv_cursor(head, delimiter);
    size_t score = 0;
    for (sample->count = 0; cursor.at < cursor.end && sample->count < FV_COUNT(sample->rows);) {
        FvRecord record = fv_take_record(&cursor, FV_ALL_COLUMNS);
        FvSampleRow *row = &sample->rows[sample->count];
        *row = (FvSampleRow){record.start, record.cells, 0, 0};
        size_t bytes = fv_classify_row(row);
        if (cursor.at == cursor.end && !is_whole && score && record.cells < FV_ROW_CELLS)
            break;
        score += bytes ? 2 * head.size + bytes : 0;
        sample->count += record.cells > 0;
    }
    return score;
}

/* Whether lines such as "1,5", split at the comma, show that each is one number: by a fraction that
 * begins with 0, by "-0", or by a line that has no fraction, unless it is the last and so may be
 * cut short. A header of two names settles it too. */
static bool shows_decimal_commas(const FvSample *sample)
{
    bool has_pair = false, has_sign = false;
    for (int i = 0; i < sample->count; i++) {
        const FvSampleRow *row = &sample->rows[i];
        if (row->words) {
            if (i + 1 == sample->typical && row->cells > 1)
                return false;
            continue;
        }
        FvCursor cursor = row->start;
        FvBytes whole, fraction = {0};
        if (fv_take_cell(&cursor, &whole))
            fv_take_cell(&cursor, &fraction);
        has_pair |= row->cells > 1;
        bool is_inner = i > 0 && i + 1 < sample->count;
        has_sign |=
            (row->cells == 1 && is_inner && whole.size && isdigit(whole.data[whole.size - 1])) ||
            fv_cell_is(whole, "-0") || (fraction.size > 1 && fraction.data[0] == '0');
    }
    return has_pair && has_sign;
}

static bool splits_most_rows(const FvSample *sample)
{
    int balance = 0;
    for (const FvSampleRow *row = sample->rows; row < sample->rows + sample->count; row++)
        balance += !row->numbers ? 0 : row->cells > 1 ? 1 : -1;
    return balance > 0;
}

void fv_sample_text(FvSample *sample, FvBytes text, char decimal)
{
    static const char delimiters[] = ",;\t| ";
    size_t scores[sizeof delimiters - 1];
    for (FvBytes rest = text; FV_HAS_MARK(rest, 0, "#") && !fv_is_spreadsheet_error(rest);
         text = rest)
        fv_next_line(&rest);
    sample->count = 0;
    if (!text.size)
        return;
    FvBytes head = {text.data, sample_size(text)};
    bool is_whole = head.size == text.size;
    int best = 0;
    for (int i = 0; delimiters[i]; i++) {
        bool occurs = memchr(head.data, delimiters[i], head.size);
        scores[i] = i < 2 || occurs ? split(sample, head, is_whole, delimiters[i]) : 0;
        /* A title such as "Run 1" does not make the space a delimiter. */
        if (scores[i] > scores[best] && (delimiters[i] != ' ' || splits_most_rows(sample)))
            best = i;
    }
    /* A header such as ",0", over an index without a name, is no sign of decimal commas. */
    if (best == 1 && head.data[0] == ',' && scores[1] == scores[0] + 1)
        scores[best = 0]++;
    split(sample, head, is_whole, delimiters[best]);
    fv_find_typical_row(sample);
    /* Where a split at semicolons does as well, each line can be read as one number. */
    if (best == 0 && scores[1] == scores[0] &&
        (decimal == ',' || (!decimal && shows_decimal_commas(sample)))) {
        split(sample, head, is_whole, ';');
        fv_find_typical_row(sample);
    }
}
