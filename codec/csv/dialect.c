#include "codec/csv/dialect.h"

#include <ctype.h>
#include <string.h>

#define SAMPLE_BYTES (128 * FV_KIB)

static FvCursor head_of(FvCursor cursor)
{
    cursor.end = cursor.at + FV_MIN((size_t)(cursor.end - cursor.at), SAMPLE_BYTES);
    return cursor;
}

/* Returns how many bytes of the row are numbers, with one more for each. */
static size_t classify(FvSampleRow *row)
{
    size_t score = 0;
    FvCursor cursor = row->start;
    for (int i = 0; i < FV_MIN(row->cells, FV_SAMPLE_COLUMNS); i++) {
        FvBytes cell;
        fv_take_cell(&cursor, &cell);
        bool is_number = fv_is_number(cell);
        row->numbers |= (uint64_t)is_number << i;
        row->words |= (uint64_t)(cell.size && !is_number) << i;
        /* "100 200" is two numbers before it is one. */
        score += is_number ? cell.size + 1 - (memchr(cell.data, ' ', cell.size) != NULL) : 0;
    }
    return score;
}

/* The score is first the number of rows that hold any number. */
static size_t split(FvSample *sample, FvBytes text, char delimiter)
{
    FvCursor cursor = head_of((FvCursor){text.data, text.data + text.size, delimiter, false});
    size_t score = 0;
    for (sample->count = 0; cursor.at < cursor.end && sample->count < FV_SAMPLE_RECORDS;) {
        FvRecord record = fv_take_record(&cursor, FV_ALL_COLUMNS);
        bool is_cut = cursor.at == cursor.end && text.size > SAMPLE_BYTES;
        FvSampleRow *row = &sample->rows[sample->count];
        *row = (FvSampleRow){record.start, record.cells, 0, 0};
        size_t bytes = classify(row);
        if (is_cut && score && record.cells < FV_SAMPLE_COLUMNS)
            break;
        score += bytes ? 2 * SAMPLE_BYTES + bytes : 0;
        sample->count += record.cells > 0;
    }
    return score;
}

/* Of patterns that are as common, the later wins, since titles come first. */
static void find_typical(FvSample *sample)
{
    int most = 0;
    sample->typical = -1;
    for (int i = 0; i < sample->count && sample->count - i >= most; i++) {
        int alike = 0;
        for (int j = i; j < sample->count; j++)
            alike += sample->rows[j].numbers == sample->rows[i].numbers;
        if (sample->rows[i].numbers && alike >= most) {
            most = alike;
            sample->typical = i;
        }
    }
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
    int best = 0;
    for (int i = 0; delimiters[i]; i++) {
        bool occurs = memchr(text.data, delimiters[i], FV_MIN(text.size, SAMPLE_BYTES));
        scores[i] = i < 2 || occurs ? split(sample, text, delimiters[i]) : 0;
        /* A title such as "Run 1" does not make the space a delimiter. */
        if (scores[i] > scores[best] && (delimiters[i] != ' ' || splits_most_rows(sample)))
            best = i;
    }
    split(sample, text, delimiters[best]);
    find_typical(sample);
    /* Where a split at semicolons does as well, each line can be read as one number. */
    if (best == 0 && scores[1] == scores[0] &&
        (decimal == ',' || (!decimal && shows_decimal_commas(sample)))) {
        split(sample, text, ';');
        find_typical(sample);
    }
}

typedef struct {
    char decimal;     /* as the first cell that tells has it */
    FvBytes doubtful; /* the first that reads both ways, such as 1,234 */
} Evidence;

static void weigh(Evidence *evidence, FvBytes cell)
{
    float by_point, by_comma;
    bool point = fv_cell_number(cell, (FvMarks){'.', true}, &by_point);
    bool comma = fv_cell_number(cell, (FvMarks){',', true}, &by_comma);
    if (point != comma && !evidence->decimal)
        evidence->decimal = point ? '.' : ',';
    else if (point && comma && (by_point < by_comma || by_point > by_comma) &&
             !evidence->doubtful.size)
        evidence->doubtful = cell;
}

bool fv_find_marks(FvRecords *r, char decimal, FvError *error)
{
    Evidence own = {.decimal = decimal}, others = {0};
    FvCursor cursor = head_of(r->body);
    for (int column = 0; cursor.at < cursor.end && !own.decimal;) {
        FvBytes cell;
        bool more = fv_take_cell(&cursor, &cell);
        if (cursor.at < cursor.end || cursor.end == r->body.end)
            weigh(column == r->column || r->column == FV_ALL_COLUMNS ? &own : &others, cell);
        column = more ? column + 1 : 0;
    }
    r->marks = (FvMarks){(char)(own.decimal ? own.decimal : others.decimal), true};
    if (r->marks.decimal)
        return true;

    /* A point is taken as decimal unless semicolons hint at a country that writes 1.000. */
    char usual = r->body.delimiter == ';' ? ',' : '.';
    r->marks = (FvMarks){usual, false};
    FvBytes cell = own.doubtful;
    bool has_semicolons = memchr(r->body.at, ';', (size_t)(cursor.end - r->body.at));
    if (!cell.size || (memchr(cell.data, usual, cell.size) && has_semicolons == (usual == ',')))
        return true;
    return fv_fail_parameter(error, FV_UNUSABLE, "decimal",
                             "Line %zu has '%.*s', whose mark may part decimals or thousands. Name "
                             "the file's decimal mark with decimal=point or decimal=comma.",
                             fv_line_of(r->text, cell.data), FV_QUOTED(cell));
}
