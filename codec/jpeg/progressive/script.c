#include "codec/jpeg/progressive/script.h"

#include "codec/bytes.h"

enum { MAX_SHIFT = 13, MAX_DC_BITS = 11, MAX_AC_BITS = 10, NOT_BEGUN = -1 };

typedef struct {
    const struct jpeg_decompress_struct *info;
    FvJpegHuffmanTable tables[2][NUM_HUFF_TBLS]; /* DC, and AC */
    int restart_interval;
    int shifts[3][FV_JPEG_BLOCK]; /* the lowest bit of each coefficient so far */
    int incomplete;               /* coefficients that lack bit 0 */
} Parser;

static FvJpegHuffmanTable from_libjpeg(const JHUFF_TBL *table)
{
    return table ? (FvJpegHuffmanTable){table->bits + 1, table->huffval} : (FvJpegHuffmanTable){0};
}

static bool define_tables(Parser *parser, FvBytes body)
{
    while (body.size > FV_JPEG_LONGEST_CODE) {
        int is_ac = body.data[0] >> 4, number = body.data[0] & 15;
        FvJpegHuffmanTable table = {body.data + 1, body.data + 1 + FV_JPEG_LONGEST_CODE};
        size_t count = 0;
        for (int i = 0; i < FV_JPEG_LONGEST_CODE; i++)
            count += table.counts[i];
        size_t size = 1 + FV_JPEG_LONGEST_CODE + count;
        if (is_ac > 1 || number >= NUM_HUFF_TBLS || count > 256 || size > body.size)
            return false;
        parser->tables[is_ac][number] = table;
        body = fv_bytes_from(body, size);
    }
    return body.size == 0;
}

/* Whether this band is due for the component. */
static bool note_band(Parser *parser, int component, FvJpegBand band)
{
    int *shifts = parser->shifts[component];
    if (band.first > 0 && shifts[0] == NOT_BEGUN)
        return false;
    for (int k = band.first; k <= band.last; k++) {
        if (shifts[k] != (band.refines ? band.shift + 1 : NOT_BEGUN))
            return false;
        shifts[k] = band.shift;
        parser->incomplete -= band.shift == 0;
    }
    return true;
}

static int find_component(const struct jpeg_decompress_struct *info, int id)
{
    for (int c = 0; c < info->num_components; c++)
        if (info->comp_info[c].component_id == id)
            return c;
    return -1;
}

static bool read_scan_header(Parser *parser, FvJpegScriptEntry *scan, FvBytes body)
{
    int count = body.size ? body.data[0] : 0;
    if (count < 1 || count > parser->info->num_components || body.size != 4 + 2 * (size_t)count)
        return false;
    const uint8_t *last = body.data + 1 + 2 * count;
    int earlier_shift = last[2] >> 4;
    FvJpegBand band = {last[0], last[1], last[2] & 15, earlier_shift > 0};
    bool is_ac = band.first > 0;
    if (band.last < band.first || band.last > (is_ac ? FV_JPEG_BLOCK - 1 : 0) ||
        (is_ac && count > 1) || band.shift > MAX_SHIFT ||
        (band.refines && earlier_shift != band.shift + 1))
        return false;

    *scan = (FvJpegScriptEntry){
        .band = band, .component_count = count, .restart_interval = parser->restart_interval};
    for (int i = 0; i < count; i++) {
        int component = scan->components[i] = find_component(parser->info, body.data[1 + 2 * i]);
        int table = body.data[2 + 2 * i] >> (is_ac ? 0 : 4) & 15;
        if (component <= (i ? scan->components[i - 1] : -1) || table >= NUM_HUFF_TBLS ||
            !note_band(parser, component, band))
            return false;
        scan->tables[i] = parser->tables[is_ac][table];
    }
    return true;
}

/* Leaves the marker that ends the scan first in `rest`. */
static bool take_scan_data(FvJpegScriptEntry *scan, FvBytes *rest)
{
    scan->data = *rest;
    for (const uint8_t *mark;
         rest->size >= 2 && (mark = memchr(rest->data, 0xff, rest->size - 1));) {
        *rest = fv_bytes_from(*rest, (size_t)(mark - rest->data));
        if (mark[1] != 0 && (mark[1] & ~7) != JPEG_RST0) {
            scan->data.size -= rest->size - 2;
            return true;
        }
        *rest = fv_bytes_from(*rest, 2);
    }
    return false;
}

int fv_jpeg_read_script(FvJpegScriptEntry scans[FV_JPEG_MAX_SCANS],
                        const struct jpeg_decompress_struct *info, FvBytes rest)
{
    Parser parser = {.info = info,
                     .restart_interval = (int)info->restart_interval,
                     .incomplete = info->num_components * FV_JPEG_BLOCK};
    memset(parser.shifts, NOT_BEGUN, sizeof parser.shifts);
    for (int i = 0; i < NUM_HUFF_TBLS; i++) {
        parser.tables[0][i] = from_libjpeg(info->dc_huff_tbl_ptrs[i]);
        parser.tables[1][i] = from_libjpeg(info->ac_huff_tbl_ptrs[i]);
    }
    size_t first_header = 8 + 2 * (size_t)info->comps_in_scan; /* which libjpeg has passed */
    rest = (FvBytes){rest.data - first_header, rest.size + first_header};

    int count = 0;
    while (parser.incomplete > 0) {
        size_t length = fv_number_at(rest, 2, 2, true);
        if (length < 2 || length + 2 > rest.size || rest.data[0] != 0xff)
            return 0;
        int marker = rest.data[1];
        FvBytes body = {rest.data + 4, length - 2};
        rest = fv_bytes_from(rest, length + 2);
        bool is_valid = marker == JPEG_COM;
        if (marker == FV_JPEG_DHT) {
            is_valid = define_tables(&parser, body);
        } else if (marker == FV_JPEG_DRI) {
            parser.restart_interval = (int)fv_number_at(body, 0, 2, true);
            is_valid = body.size == 2;
        } else if (marker == FV_JPEG_SOS && count < FV_JPEG_MAX_SCANS) {
            FvJpegScriptEntry *scan = &scans[count++];
            is_valid = read_scan_header(&parser, scan, body) && take_scan_data(scan, &rest);
        }
        if (!is_valid)
            return 0;
    }
    return FV_HAS_MARK(rest, 0, "\xff\xd9") ? count : 0;
}

/* In an AC scan, a symbol is a run of zeros and the size of a value, four bits each. Values that no
 * 8-bit image has are invalid. */
static FvJpegSymbol meaning_of(int symbol, int code_length, FvJpegBand band)
{
    int run = symbol >> 4, size = symbol & 15;
    int most_bits = band.first == 0 ? MAX_DC_BITS : MAX_AC_BITS - band.shift;
    FvJpegSymbolKind kind = FV_JPEG_VALUE;
    if (band.first > 0 && size == 0) {
        kind = run == 15 ? FV_JPEG_ZEROS : FV_JPEG_END_OF_BAND;
        size = run == 15 ? 0 : run;
    } else if (size > most_bits || (band.refines && size != 1)) {
        kind = FV_JPEG_INVALID;
    }
    return (FvJpegSymbol){(uint8_t)kind, (uint8_t)run, (uint8_t)(code_length + size),
                          (uint8_t)size};
}

bool fv_jpeg_fill_codebook(FvJpegCodebook *book, FvJpegHuffmanTable table, FvJpegBand band)
{
    enum { ALL_CODES = 1 << FV_JPEG_LONGEST_CODE, QUICK_STEP = ALL_CODES >> FV_JPEG_QUICK_BITS };
    if (!table.counts)
        return false;
    int rank = 0, used = 0, quick = 0;
    for (int length = 1; length <= FV_JPEG_LONGEST_CODE; length++) {
        int width = ALL_CODES >> length;
        book->rank_offsets[length] = rank - used / width;
        for (int i = 0; i < table.counts[length - 1]; i++, rank++) {
            used += width;
            if (used >= ALL_CODES || (band.first == 0 && table.symbols[rank] > 15))
                return false; /* no code may be all ones */
            book->by_rank[rank] = meaning_of(table.symbols[rank], length, band);
            while (length <= FV_JPEG_QUICK_BITS && quick < used / QUICK_STEP)
                book->quick[quick++] = book->by_rank[rank];
        }
        book->ends[length] = used;
    }
    while (quick < FV_COUNT(book->quick))
        book->quick[quick++] = (FvJpegSymbol){.kind = FV_JPEG_LONG_CODE};
    book->by_rank[FV_COUNT(book->by_rank) - 1] = (FvJpegSymbol){.kind = FV_JPEG_INVALID};
    return true;
}
