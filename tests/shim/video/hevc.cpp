#include "tests/shim/video/hevc.h"

#include <libde265/de265.h>
#include <vector>

namespace
{

struct Unit {
    std::vector<bool> bits;

    Unit &put(uint32_t value, int count = 1)
    {
        while (count-- > 0)
            bits.push_back(count < 32 && value >> count & 1);
        return *this;
    }

    Unit &code(uint32_t value)
    {
        return put(value + 1, 2 * (31 - __builtin_clz(value + 1)) + 1);
    }

    Unit &signed_code(int value)
    {
        return code(value > 0 ? 2 * value - 1 : -2 * value);
    }

    Unit &main_10_profile()
    {
        return put(2, 8).put(1 << 29, 32).put(0, 48).put(186, 8);
    }

    void push(de265_decoder_context *decoder, int type)
    {
        put(1);
        put(0, -bits.size() % 8);
        std::vector<uint8_t> bytes = {(uint8_t)(type << 1), 1};
        for (size_t at = 0; at < bits.size(); at += 8) {
            uint8_t byte = 0;
            for (int i = 0; i < 8; i++)
                byte = byte << 1 | bits[at + i];
            if (byte <= 3 && !bytes.end()[-1] && !bytes.end()[-2])
                bytes.push_back(3);
            bytes.push_back(byte);
        }
        de265_push_NAL(decoder, bytes.data(), (int)bytes.size(), 0, nullptr);
    }
};

Unit sps_of(const FvHevcParameters &p)
{
    Unit sps;
    sps.put(1, 8).main_10_profile().code(0).code(1).code(p.width).code(p.height).put(0);
    sps.code(p.luma_bits_minus8).code(p.chroma_bits_minus8).code(0).put(1).code(0).code(0).code(0);
    sps.code(p.log2_min_cb_size_minus3).code(p.log2_diff_max_min_cb_size);
    sps.code(p.log2_min_tb_size_minus2).code(p.log2_diff_max_min_tb_size);
    sps.code(0).code(p.max_transform_hierarchy_depth);
    sps.put(p.default_scaling_lists).put(0, p.default_scaling_lists + 1);
    sps.put(p.sample_adaptive_offset).put(0).code(0).put(0, 2);
    return sps.put(p.strong_intra_smoothing).put(0, 2);
}

Unit pps_of(const FvHevcParameters &p)
{
    Unit pps;
    pps.code(0).code(0).put(p.dependent_slice_segments).put(p.output_flag_present);
    pps.put(p.extra_slice_header_bits, 3).put(p.sign_data_hiding).put(0).code(0).code(0);
    pps.signed_code(p.init_qp_minus26).put(p.constrained_intra_pred).put(p.transform_skip);
    if (pps.put(p.cu_qp_delta); p.cu_qp_delta)
        pps.code(p.diff_cu_qp_delta_depth);
    pps.signed_code(p.cb_qp_offset).signed_code(p.cr_qp_offset).put(p.slice_chroma_qp_offsets);
    pps.put(0, 2).put(p.transquant_bypass).put(0).put(p.entropy_coding_sync);
    pps.put(p.loop_filter_across_slices).put(1).put(p.deblocking_override);
    if (pps.put(p.deblocking_disabled); !p.deblocking_disabled)
        pps.signed_code(p.beta_offset_div2).signed_code(p.tc_offset_div2);
    return pps.put(0, 2).code(0).put(p.slice_header_extension).put(0);
}

void copy_plane(uint8_t *to, size_t pitch, const de265_image *image, int channel)
{
    int stride = 0, step = channel ? 2 : 1, first = channel == 2;
    const uint8_t *from = de265_get_image_plane(image, channel, &stride);
    bool is_deep = de265_get_bits_per_pixel(image, channel) > 8;
    int width = de265_get_image_width(image, channel);
    for (int y = de265_get_image_height(image, channel); y > 0; y--, from += stride, to += pitch)
        for (int x = 0; x < width; x++)
            if (is_deep)
                ((uint16_t *)to)[first + x * step] = (uint16_t)(((const uint16_t *)from)[x] << 6);
            else
                to[first + x * step] = from[x];
}

} // namespace

bool shim_decode_hevc(uint8_t *luma, uint8_t *chroma, size_t pitch, const FvHevcFrame *frame)
{
    de265_decoder_context *decoder = de265_new_decoder();
    sps_of(frame->parameters).push(decoder, 33);
    pps_of(frame->parameters).push(decoder, 34);
    de265_push_data(decoder, frame->slices.data, (int)frame->slices.size, 0, nullptr);
    de265_flush_data(decoder);
    de265_error result = DE265_OK;
    for (int more = 1; more && result == DE265_OK && !de265_peek_next_picture(decoder);)
        result = de265_decode(decoder, &more);
    const de265_image *image = de265_get_next_picture(decoder);
    bool is_intact = image && result == DE265_OK && de265_get_warning(decoder) == DE265_OK;
    for (int channel = 0; is_intact && channel < 3; channel++)
        copy_plane(channel ? chroma : luma, pitch, image, channel);
    de265_free_decoder(decoder);
    return is_intact;
}
