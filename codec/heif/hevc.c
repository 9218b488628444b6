#include "codec/heif/hevc.h"

#include "codec/bytes.h"

#include <stdlib.h>

enum { IDR_W_RADL = 19, IDR_N_LP = 20, VPS = 32, SPS, PPS, DELIMITER, I_SLICE = 2 };
enum { MAIN_STILL_PICTURE = 3, CHROMA_420 = 1, UNSPECIFIED = 2, EXTENDED_ASPECT = 255 };
enum { MAX_PADDING = 63, MAX_QP = 51, MAX_QP_OFFSET = 12, MAX_FILTER_OFFSET = 6 };

#define START_CODE "\0\0\1"

/* ---- Bits ---- */

typedef struct {
    FvBytes rest;
    uint32_t recent; /* the last bytes */
    int unread;      /* bits of the last */
    bool has_failed; /* from then on, all is 0 */
} Bits;

static void require(Bits *bits, bool condition)
{
    bits->has_failed |= !condition;
}

static void next_byte(Bits *bits)
{
    require(bits, bits->rest.size > 0);
    bits->recent = bits->recent << 8 | (bits->rest.size > 0 ? bits->rest.data[0] : 0);
    bits->rest = fv_bytes_from(bits->rest, 1);
}

static uint8_t flag(Bits *bits)
{
    if (bits->unread == 0) {
        next_byte(bits);
        if ((bits->recent & 0xFFFFFF) == 3) /* put in to prevent a start code */
            next_byte(bits);
        bits->unread = 8;
    }
    bits->unread--;
    return !bits->has_failed && bits->recent >> bits->unread & 1;
}

/* Of more than 32 bits, it gives the last. */
static uint32_t fixed(Bits *bits, int count)
{
    uint32_t value = 0;
    while (count-- > 0)
        value = value << 1 | flag(bits);
    return value;
}

/* An Exp-Golomb code. */
static int up_to(Bits *bits, int most)
{
    int zeros = 0;
    while (zeros < 30 && !flag(bits))
        zeros++;
    int value = (int)((1U << zeros) - 1 + fixed(bits, zeros));
    require(bits, zeros < 30 && value <= most);
    return bits->has_failed ? 0 : value;
}

static int8_t between(Bits *bits, int least, int most)
{
    int code = up_to(bits, 2 * INT8_MAX), value = code % 2 ? (code + 1) / 2 : -code / 2;
    require(bits, value >= least && value <= most);
    return (int8_t)value;
}

static int8_t within(Bits *bits, int most)
{
    return between(bits, -most, most);
}

/* Takes the next NAL unit, which follows its length, and gives its type. -1 unless it is whole, and
 * of the base layer. */
static int next_unit(FvBytes *rest, size_t length_size, FvBytes *unit)
{
    size_t size = fv_number_at(*rest, 0, length_size, true);
    FvBytes after = fv_bytes_from(*rest, length_size);
    if (size < 2 || size > after.size || (fv_be16(after.data) & 0x81FF) != 1)
        return -1;
    *unit = (FvBytes){after.data, size};
    *rest = fv_bytes_from(after, size);
    return unit->data[0] >> 1;
}

static Bits payload_of(FvBytes unit)
{
    return (Bits){.rest = fv_bytes_from(unit, 2), .recent = UINT32_MAX};
}

/* ---- Parameter sets ---- */

static uint32_t read_profile(Bits *bits, int sub_layers)
{
    enum { PROFILE_BITS = 88, LEVEL_BITS = 8 };
    uint32_t profile = fixed(bits, 8) & 31;
    fixed(bits, PROFILE_BITS - 8 + LEVEL_BITS);
    uint32_t present = sub_layers ? fixed(bits, 16) : 0;
    for (int i = 0; i < sub_layers; i++, present <<= 2)
        fixed(bits, (present & 0x8000 ? PROFILE_BITS : 0) + (present & 0x4000 ? LEVEL_BITS : 0));
    return profile;
}

static void read_size(Bits *bits, FvHevcStream *stream)
{
    FvHevcParameters *p = &stream->parameters;
    stream->width = p->width = up_to(bits, FV_HEVC_MAX_SIDE);
    stream->height = p->height = up_to(bits, FV_HEVC_MAX_SIDE);
    require(bits, FV_MIN(p->width, p->height) >= FV_HEVC_MIN_SIDE);
    if (flag(bits)) {
        up_to(bits, 0);
        stream->width -= 2 * up_to(bits, MAX_PADDING / 2);
        up_to(bits, 0);
        stream->height -= 2 * up_to(bits, MAX_PADDING / 2);
    }
}

static void read_block_sizes(Bits *bits, FvHevcParameters *p)
{
    p->log2_min_cb_size_minus3 = (uint8_t)up_to(bits, 3);
    p->log2_diff_max_min_cb_size = (uint8_t)up_to(bits, 3 - p->log2_min_cb_size_minus3);
    int min_cb = p->log2_min_cb_size_minus3 + 3, ctb = fv_hevc_log2_ctb_size(p);
    require(bits, ctb >= 4 && (p->width | p->height) % (1 << min_cb) == 0);
    p->log2_min_tb_size_minus2 = (uint8_t)up_to(bits, min_cb - 3);
    int min_tb = p->log2_min_tb_size_minus2 + 2;
    p->log2_diff_max_min_tb_size = (uint8_t)up_to(bits, FV_MIN(ctb, 5) - min_tb);
    up_to(bits, ctb - min_tb);
    p->max_transform_hierarchy_depth = (uint8_t)up_to(bits, ctb - min_tb);
}

/* A phone's encoder is one for video, and lists them even for a still. */
static void skip_reference_sets(Bits *bits, int order_bits)
{
    for (int i = 0, count = up_to(bits, 64), frames = 0; i < count; i++) {
        if (i > 0 && flag(bits)) { /* told by how it differs from the one before */
            flag(bits);
            up_to(bits, INT16_MAX);
            int candidates = frames + 1;
            for (frames = 0; candidates > 0; candidates--)
                frames += flag(bits) ? 1 : flag(bits);
            continue;
        }
        frames = up_to(bits, 16);
        frames += up_to(bits, 16);
        for (int j = 0; j < frames; j++) {
            up_to(bits, INT16_MAX);
            flag(bits);
        }
    }
    if (flag(bits))
        fixed(bits, up_to(bits, 32) * (order_bits + 1));
}

static void read_vui_colors(Bits *bits, FvHevcStream *stream)
{
    if (flag(bits) && fixed(bits, 8) == EXTENDED_ASPECT)
        fixed(bits, 32);
    fixed(bits, flag(bits)); /* overscan */
    if (flag(bits)) {
        stream->is_full_range = fixed(bits, 4) & 1;
        if (flag(bits))
            stream->matrix = (int)(fixed(bits, 24) & UINT8_MAX);
    }
}

static void skip_codes(Bits *bits, int count)
{
    while (count-- > 0)
        up_to(bits, INT32_MAX);
}

static void skip_rest_of_vui(Bits *bits)
{
    skip_codes(bits, 2 * flag(bits)); /* where chroma lies */
    fixed(bits, 3);
    skip_codes(bits, 4 * flag(bits)); /* a window */
    if (flag(bits)) {
        fixed(bits, 64); /* timing */
        skip_codes(bits, flag(bits));
        require(bits, !flag(bits)); /* a model of buffers */
    }
    if (flag(bits)) {
        fixed(bits, 3);
        skip_codes(bits, 5);
    }
}

static int read_sps(Bits *bits, FvHevcStream *stream)
{
    FvHevcParameters *p = &stream->parameters;
    int sub_layers = (int)(fixed(bits, 8) >> 1 & 7);
    uint32_t profile = read_profile(bits, sub_layers);
    int id = up_to(bits, 15);
    require(bits, up_to(bits, 3) == CHROMA_420);
    read_size(bits, stream);
    p->luma_bits_minus8 = (uint8_t)up_to(bits, 2);
    p->chroma_bits_minus8 = (uint8_t)up_to(bits, 2);
    require(bits, p->luma_bits_minus8 != 1 && p->chroma_bits_minus8 == p->luma_bits_minus8);
    int order_bits = up_to(bits, 12) + 4;
    skip_codes(bits, 3 * (flag(bits) ? sub_layers + 1 : 1));
    read_block_sizes(bits, p);
    p->default_scaling_lists = flag(bits);
    require(bits, !p->default_scaling_lists || !flag(bits));
    flag(bits);
    p->sample_adaptive_offset = flag(bits);
    require(bits, !flag(bits)); /* PCM */
    skip_reference_sets(bits, order_bits);
    flag(bits);
    p->strong_intra_smoothing = flag(bits);
    bool has_vui = flag(bits);
    if (has_vui)
        read_vui_colors(bits, stream);
    if (profile > MAIN_STILL_PICTURE) { /* only those may have extensions */
        if (has_vui)
            skip_rest_of_vui(bits);
        require(bits, !flag(bits));
    }
    return id;
}

static void read_filter_offsets(Bits *bits, FvHevcParameters *p)
{
    p->deblocking_disabled = flag(bits);
    if (!p->deblocking_disabled) {
        p->beta_offset_div2 = within(bits, MAX_FILTER_OFFSET);
        p->tc_offset_div2 = within(bits, MAX_FILTER_OFFSET);
    }
}

static int8_t read_qp(Bits *bits, const FvHevcParameters *p, int base)
{
    return between(bits, -6 * p->luma_bits_minus8 - base, MAX_QP - base);
}

static void read_pps(Bits *bits, FvHevcStream *stream, int sps_id)
{
    FvHevcParameters *p = &stream->parameters;
    stream->pps_id = (uint32_t)up_to(bits, 63);
    require(bits, up_to(bits, 15) == sps_id);
    p->dependent_slice_segments = flag(bits);
    p->output_flag_present = flag(bits);
    p->extra_slice_header_bits = (uint8_t)fixed(bits, 3);
    p->sign_data_hiding = flag(bits);
    flag(bits);
    skip_codes(bits, 2);
    p->init_qp_minus26 = read_qp(bits, p, 26);
    p->constrained_intra_pred = flag(bits);
    p->transform_skip = flag(bits);
    p->cu_qp_delta = flag(bits);
    if (p->cu_qp_delta)
        p->diff_cu_qp_delta_depth = (uint8_t)up_to(bits, p->log2_diff_max_min_cb_size);
    p->cb_qp_offset = within(bits, MAX_QP_OFFSET);
    p->cr_qp_offset = within(bits, MAX_QP_OFFSET);
    p->slice_chroma_qp_offsets = flag(bits);
    fixed(bits, 2);
    p->transquant_bypass = flag(bits);
    require(bits, !flag(bits)); /* tiles within the frame */
    p->entropy_coding_sync = flag(bits);
    p->loop_filter_across_slices = flag(bits);
    if (flag(bits)) {
        p->deblocking_override = flag(bits);
        read_filter_offsets(bits, p);
    }
    require(bits, !flag(bits)); /* scaling lists */
    flag(bits);
    skip_codes(bits, 1);
    p->slice_header_extension = flag(bits);
    require(bits, !flag(bits)); /* extensions */
}

bool fv_hevc_read_configuration(FvHevcStream *stream, FvBytes box)
{
    enum { LENGTH_SIZE_AT = 21, ARRAYS_AT = 23, ARRAY_HEAD = 3 };
    *stream = (FvHevcStream){.parameters = {.is_irap = true, .is_idr = true},
                             .matrix = UNSPECIFIED,
                             .length_size = (fv_number_at(box, LENGTH_SIZE_AT, 1, true) & 3) + 1};
    Bits sets[2] = {0}; /* the SPS and the PPS */
    for (FvBytes rest = fv_bytes_from(box, ARRAYS_AT), unit; rest.size > 0;) {
        uint64_t count = fv_number_at(rest, 1, 2, true);
        for (rest = fv_bytes_from(rest, ARRAY_HEAD); count > 0; count--) {
            int type = next_unit(&rest, 2, &unit);
            bool is_set = type == SPS || type == PPS;
            if (type < VPS || (is_set && sets[type - SPS].rest.size))
                return false;
            if (is_set)
                sets[type - SPS] = payload_of(unit);
        }
    }
    read_pps(&sets[1], stream, read_sps(&sets[0], stream));
    return !sets[0].has_failed && !sets[1].has_failed;
}

/* ---- Slices ---- */

static int ctbs_in(const FvHevcParameters *p, int length)
{
    return FV_DIV_UP(length, 1 << fv_hevc_log2_ctb_size(p));
}

static int address_bits(const FvHevcParameters *p)
{
    return 32 - __builtin_clz((unsigned)(ctbs_in(p, p->width) * ctbs_in(p, p->height) - 1));
}

/* Only an I slice owes nothing to other frames. */
static void check_independent_part(Bits *bits, FvHevcParameters p)
{
    fixed(bits, p.extra_slice_header_bits);
    require(bits, up_to(bits, I_SLICE) == I_SLICE);
    fixed(bits, p.output_flag_present);
    bool has_offsets = p.sample_adaptive_offset && fixed(bits, 2);
    read_qp(bits, &p, 26 + p.init_qp_minus26);
    if (p.slice_chroma_qp_offsets) {
        require(bits, abs(within(bits, MAX_QP_OFFSET) + p.cb_qp_offset) <= MAX_QP_OFFSET);
        require(bits, abs(within(bits, MAX_QP_OFFSET) + p.cr_qp_offset) <= MAX_QP_OFFSET);
    }
    if (p.deblocking_override && flag(bits))
        read_filter_offsets(bits, &p);
    fixed(bits, p.loop_filter_across_slices && (has_offsets || !p.deblocking_disabled));
}

/* `address` is the block at which the slice before began, or -1, and becomes this one's. */
static bool check_slice_header(FvBytes unit, const FvHevcStream *stream, int *address)
{
    const FvHevcParameters *p = &stream->parameters;
    Bits header = payload_of(unit), *bits = &header;
    bool is_first = fixed(bits, 2) >> 1;
    require(bits, is_first == (*address < 0) && (uint32_t)up_to(bits, 63) == stream->pps_id);
    bool is_dependent = !is_first && p->dependent_slice_segments && flag(bits);
    int start = is_first ? 0 : (int)fixed(bits, address_bits(p)), rows = ctbs_in(p, p->height);
    require(bits, start > *address && start < ctbs_in(p, p->width) * rows);
    *address = start;
    if (!is_dependent)
        check_independent_part(bits, *p);
    uint64_t last_row_at = 0;
    int entry_points = p->entropy_coding_sync ? up_to(bits, rows - 1) : 0;
    for (int length = entry_points ? up_to(bits, 31) + 1 : 0; entry_points > 0; entry_points--)
        last_row_at += (uint64_t)fixed(bits, length) + 1;
    if (p->slice_header_extension)
        fixed(bits, 8 * up_to(bits, 256));
    require(bits, flag(bits) && fixed(bits, bits->unread) == 0);
    return !bits->has_failed && last_row_at < bits->rest.size;
}

/* An engine would take what follows one for a slice, which nobody has checked. */
static bool holds_start_code(FvBytes unit)
{
    const uint8_t *end = unit.data + unit.size - 2;
    for (const uint8_t *at = unit.data; (at = memchr(at, 0, (size_t)(end - at))); at++)
        if (at[1] == 0 && at[2] <= 1)
            return true;
    return false;
}

static void append(FvHevcFrame *frame, uint8_t *room, const void *data, size_t size)
{
    memcpy(room + frame->slices.size, data, size);
    frame->slices = (FvBytes){room, frame->slices.size + size};
}

static void begin_slice(FvHevcFrame *frame, uint8_t *room)
{
    frame->slice_offsets[frame->slice_count++] = (uint32_t)frame->slices.size;
    append(frame, room, START_CODE, sizeof START_CODE - 1);
}

size_t fv_hevc_frame_bytes(size_t item_size)
{
    return item_size + FV_HEVC_MAX_SLICES * sizeof START_CODE;
}

bool fv_hevc_read_frame(FvHevcFrame *frame, uint8_t *room, const FvHevcStream *stream, FvBytes item)
{
    *frame = (FvHevcFrame){.parameters = stream->parameters};
    if (item.size > INT32_MAX)
        return false;
    int address = -1;
    for (FvBytes unit; item.size > 0;) {
        int type = next_unit(&item, stream->length_size, &unit);
        if (type >= DELIMITER)
            continue;
        if ((type != IDR_W_RADL && type != IDR_N_LP) || frame->slice_count == FV_HEVC_MAX_SLICES ||
            !check_slice_header(unit, stream, &address) || holds_start_code(unit))
            return false;
        begin_slice(frame, room);
        append(frame, room, unit.data, unit.size);
    }
    return frame->slice_count > 0;
}

/* ---- A blank frame ---- */

enum { BLANK_GRAIN = 512, BLANK_SLICE_BLOCKS = 64 };

/* CABAC's code, at a QP of 26, for 64 whole blocks of 64 by 64 pixels, each predicted in its second
 * most probable mode and with no residual. It is the same wherever they lie. */
static const uint8_t blank_slice_data[] = {
    0x26, 0xB8, 0x4E, 0xB5, 0xAA, 0xE0, 0x07, 0x3B, 0xEE, 0x4A, 0x8E, 0xB4, 0xBD, 0xEB, 0xBD,
    0x5D, 0x89, 0x6F, 0x46, 0x02, 0xA0, 0x57, 0xAB, 0x01, 0x7A, 0xCF, 0x7D, 0x55, 0x29};

void fv_hevc_make_blank(FvHevcFrame *frame, uint8_t room[FV_HEVC_BLANK_BYTES],
                        const FvHevcStream *stream)
{
    enum { FIRST_OF_PPS_0 = 5, LATER_OF_PPS_0 = 1, I_SLICE_AT_QP_26 = 0x0F };
    FvHevcParameters like = stream->parameters, *p = &frame->parameters;
    *frame = (FvHevcFrame){.parameters = {.width = FV_ROUND_UP(like.width, BLANK_GRAIN),
                                          .height = FV_ROUND_UP(like.height, BLANK_GRAIN),
                                          .log2_diff_max_min_cb_size = 3,
                                          .log2_diff_max_min_tb_size = 3,
                                          .is_irap = true,
                                          .is_idr = true,
                                          .luma_bits_minus8 = like.luma_bits_minus8,
                                          .chroma_bits_minus8 = like.chroma_bits_minus8}};
    int blocks = ctbs_in(p, p->width) * ctbs_in(p, p->height);
    for (int address = 0; address < blocks; address += BLANK_SLICE_BLOCKS) {
        int width = address ? address_bits(p) : 0, length = 3 + width + 5;
        uint32_t start = address ? (uint32_t)(LATER_OF_PPS_0 << width | address) : FIRST_OF_PPS_0;
        uint8_t header[6] = {IDR_N_LP << 1, 1};
        fv_put_be(header + 2, (start << 5 | I_SLICE_AT_QP_26) << (32 - length), 4);
        begin_slice(frame, room);
        append(frame, room, header, 2 + (size_t)FV_DIV_UP(length, 8));
        append(frame, room, blank_slice_data, sizeof blank_slice_data);
    }
}
