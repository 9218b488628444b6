#include "cpu/kernels/rows.h"

FV_INLINE void put_sample(void *to, ptrdiff_t at, FvType type, float value)
{
    if (type == FV_U8)
        ((uint8_t *)to)[at] = fv_to_u8(value);
    else if (type == FV_U16)
        ((uint16_t *)to)[at] = fv_to_u16(value);
    else if (type == FV_F32)
        ((float *)to)[at] = value;
    else if (type == FV_I32)
        ((int32_t *)to)[at] = fv_to_i32(value);
    else
        ((double *)to)[at] = value;
}

FV_INLINE void interleave(void *restrict to, FvType type, int channels, const float *restrict runs,
                          ptrdiff_t pitch, int count)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        FV_UNROLL
        for (int c = 0; c < channels; c++)
            put_sample(to, i * channels + c, type, runs[c * pitch + i]);
    }
}

#ifdef __AVX2__
/* As fv_to_u8, but for the lower bound, which the packing supplies. NaN falls below it. */
FV_INLINE __m256i scaled_to_bytes(const float *run)
{
    return _mm256_cvttps_epi32(fv_lesser(fv_splat(1), fv_get(run)) * 255 + 0.5f);
}

/* Returns how many pixels it wrote. */
FV_INLINE int interleave_bytes(uint8_t *to, int channels, const float *runs, ptrdiff_t pitch,
                               int count)
{
    const __m128i orders[] = {
        _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15),
        _mm_setr_epi8(0, 4, 1, 5, 2, 6, 3, 7, 0, 0, 0, 0, 0, 0, 0, 0),
        _mm_setr_epi8(0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, 0, 0, 0, 0),
        _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15),
    };
    const FvInts joins[] = {{0, 4}, {0, 1, 4, 5}, {0, 1, 2, 4, 5, 6}, {0, 1, 2, 3, 4, 5, 6, 7}};
    __m256i order = _mm256_broadcastsi128_si256(orders[channels - 1]);
    int done = 0;
    for (; done + 8 <= count; done += 8) {
        __m256i c[4];
        FV_UNROLL
        for (int i = 0; i < 4; i++)
            c[i] = i < channels ? scaled_to_bytes(runs + i * pitch + done) : c[0];
        __m256i bytes =
            _mm256_packus_epi16(_mm256_packs_epi32(c[0], c[1]), _mm256_packs_epi32(c[2], c[3]));
        bytes = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(bytes, order),
                                            (__m256i)joins[channels - 1]);
        uint8_t *at = to + (ptrdiff_t)done * channels;
        if (channels == 3) {
            _mm_storeu_si128((void *)at, _mm256_castsi256_si128(bytes));
            _mm_storel_epi64((void *)(at + 16), _mm256_extracti128_si256(bytes, 1));
        } else {
            memcpy(at, &bytes, (size_t)channels * 8);
        }
    }
    return done;
}
#endif

FV_INLINE void store_packed(uint8_t *to, FvType type, int channels, const float *runs,
                            ptrdiff_t pitch, int count)
{
    int done = 0;
#ifdef __AVX2__
    if (type == FV_U8)
        done = interleave_bytes(to, channels, runs, pitch, count);
#endif
    interleave(to + (ptrdiff_t)done * channels, type, channels, runs + done, pitch, count - done);
}

FV_INLINE void store_as(FvType type, const FvImage *dst, int x, int y, const float *runs,
                        ptrdiff_t pitch, int count)
{
    ptrdiff_t step = dst->x_stride;
    bool packed = type <= FV_F32 && dst->c_stride == 1 && step == dst->channels;
    if (packed && step == 2)
        store_packed(fv_address(dst, x, y, 0), type, 2, runs, pitch, count);
    else if (packed && step == 3)
        store_packed(fv_address(dst, x, y, 0), type, 3, runs, pitch, count);
    else if (packed && step == 4)
        store_packed(fv_address(dst, x, y, 0), type, 4, runs, pitch, count);
    else
        for (int c = 0; c < dst->channels; c++) {
            uint8_t *to = fv_address(dst, x, y, c);
            if (step == 1 && type == FV_F32)
                fv_copy_run(to, runs + c * pitch, count * sizeof *runs);
            else if (step == 1)
                store_packed(to, type, 1, runs + c * pitch, 0, count);
            else
                for (ptrdiff_t i = 0; i < count; i++)
                    put_sample(to, i * step, type, runs[c * pitch + i]);
        }
}

void fv_store_runs(const FvImage *dst, int x, int y, const float *runs, ptrdiff_t pitch, int count)
{
    if (dst->type == FV_U8)
        store_as(FV_U8, dst, x, y, runs, pitch, count);
    else if (dst->type == FV_U16)
        store_as(FV_U16, dst, x, y, runs, pitch, count);
    else if (dst->type == FV_F32)
        store_as(FV_F32, dst, x, y, runs, pitch, count);
    else if (dst->type == FV_I32)
        store_as(FV_I32, dst, x, y, runs, pitch, count);
    else
        store_as(FV_F64, dst, x, y, runs, pitch, count);
}
