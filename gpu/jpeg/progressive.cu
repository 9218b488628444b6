/* Progressive decoding with a thread for each block, which goes through all of its component's
 * scans from the starts that the host has found. */
#include "gpu/jpeg/progressive.cuh"

#include "gpu/runtime/shareable.cuh"

namespace jpeg
{
namespace
{

constexpr int THREADS = 128;

struct Reader {
    const uint32_t *words;
    uint32_t position;

    __device__ uint32_t window() const
    {
        const uint32_t *at = words + position / 32;
        return __funnelshift_l(__byte_perm(__ldg(at + 1), 0, 0x0123),
                               __byte_perm(__ldg(at), 0, 0x0123), position);
    }

    __device__ bool bit()
    {
        bool is_set = __ldg(words + position / 32) >> (position % 32 ^ 7) & 1;
        position++;
        return is_set;
    }

    /* Passes a symbol. Gives the zeros before its value, which at the end of a band are all. */
    __device__ int symbol(const FvJpegCodebook &book, int *value)
    {
        uint32_t bits = window();
        FvJpegSymbol symbol = book.quick[bits >> (32 - FV_JPEG_QUICK_BITS)];
        if (symbol.kind == FV_JPEG_LONG_CODE)
            symbol = *fv_jpeg_long_symbol(&book, (int)(bits >> (32 - FV_JPEG_LONGEST_CODE)));
        position += symbol.length;
        *value = fv_jpeg_symbol_value(symbol, bits);
        return symbol.kind == FV_JPEG_END_OF_BAND ? (int)FV_JPEG_BLOCK : symbol.run;
    }
};

/* One loop serves both kinds of scan, since a first one finds only zeros. It goes by coefficients
 * and not by symbols, which keeps a warp's threads together. */
DEVICE void decode_band(int16_t *block, const FvJpegAcScan &scan, const uint8_t *packed,
                        size_t index)
{
    FvJpegBand band = scan.band;
    uint32_t start = ((const uint32_t *)(packed + scan.starts_at))[index];
    Reader reader = {(const uint32_t *)(packed + scan.codes_at), start / 2};
    int zeros = start & FV_JPEG_IN_END_RUN ? FV_JPEG_BLOCK : -1, value = 0, step = 1 << band.shift;
    for (int place = band.first; place <= band.last; place++) {
        if (zeros < 0)
            zeros = reader.symbol(scan.codebook, &value);
        int so_far = block[place];
        if (so_far == 0 && zeros-- == 0)
            block[place] = (int16_t)(value * step);
        if (so_far != 0 && reader.bit())
            block[place] = (int16_t)(so_far + (so_far > 0 ? step : -step));
    }
}

/* blockIdx.y is the component. */
DEVICE void decode_blocks(int16_t *coefficients, const FvJpegProgressive &file)
{
    constexpr int WORDS = FV_JPEG_BLOCK / 2;
    __shared__ __align__(4) int16_t blocks[THREADS][FV_JPEG_BLOCK + 2]; /* spread over the banks */
    const FvJpegScan &frame = file.frame;
    int c = (int)blockIdx.y;
    FvJpegComponent component = file.components[c];
    int x = (int)thread_in_grid() % (frame.mcus_across * component.across);
    int y = (int)thread_in_grid() / (frame.mcus_across * component.across);
    if (y >= frame.mcus_down * component.down)
        return;

    int16_t *block = blocks[threadIdx.x];
    uint32_t *words = (uint32_t *)block;
    for (int i = 0; i < WORDS; i++)
        words[i] = 0;
    block[0] = ((const int16_t *)(frame.packed + component.levels_at))[thread_in_grid()];
    const FvJpegAcScan *scans = (const FvJpegAcScan *)(frame.packed + file.scans_at);
    bool is_coded = x < component.blocks_across && y < component.blocks_down;
    for (int i = 0; is_coded && i < file.scan_count; i++)
        if (scans[i].component == c)
            decode_band(block, scans[i], frame.packed, (size_t)y * component.blocks_across + x);

    size_t mcu = (size_t)(y / component.down) * frame.mcus_across + x / component.across;
    int in_mcu = c ? frame.luma_across * frame.luma_down + c - 1
                   : y % component.down * component.across + x % component.across;
    uint4 *out = (uint4 *)(coefficients + (mcu * frame.mcu_blocks + in_mcu) * FV_JPEG_BLOCK);
    for (int i = 0; i < WORDS; i += 4)
        out[i / 4] = make_uint4(words[i], words[i + 1], words[i + 2], words[i + 3]);
}

size_t coefficient_count(const FvJpegProgressive *file)
{
    return fv_jpeg_block_count(&file->frame) * FV_JPEG_BLOCK;
}

} // namespace

size_t progressive_scratch(const FvJpegProgressive *file)
{
    return file->packed_bytes + coefficient_count(file) * sizeof(int16_t) +
           reconstruct_scratch(file->frame);
}

void decode_progressive(FvStream *s, FvImage dst, const FvJpegProgressive *file)
{
    Scratch<uint8_t> packed(s, file->packed_bytes);
    Scratch<int16_t> coefficients(s, coefficient_count(file));
    gpu_upload(s, packed.get(), file->frame.packed, file->packed_bytes);

    FvJpegProgressive on_gpu = *file;
    on_gpu.frame.packed = packed.get();
    const FvJpegScan &frame = on_gpu.frame;
    Grid blocks = grid_for(
        (size_t)frame.mcus_across * frame.luma_across * frame.mcus_down * frame.luma_down, THREADS);
    blocks.blocks.y = dst.channels;
    launch_shareable<decode_blocks, THREADS>(s, blocks, coefficients.get(), on_gpu);
    reconstruct(s, dst, coefficients.get(), frame);
}

} // namespace jpeg
