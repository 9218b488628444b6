/* Stands in for cuFFT: single precision, one or two dimensions, any lengths and strides. */
#pragma once

#include <cuda_runtime.h>

enum cufftResult {
    CUFFT_SUCCESS,
    CUFFT_INVALID_PLAN,
    CUFFT_ALLOC_FAILED,
    CUFFT_INVALID_TYPE,
    CUFFT_INVALID_VALUE,
    CUFFT_INTERNAL_ERROR,
    CUFFT_EXEC_FAILED,
    CUFFT_SETUP_FAILED,
    CUFFT_INVALID_SIZE,
    CUFFT_NO_WORKSPACE = 13,
};

enum cufftType { CUFFT_C2C = 0x29, CUFFT_R2C = 0x2a, CUFFT_C2R = 0x2c };

constexpr int CUFFT_FORWARD = -1, CUFFT_INVERSE = 1;

using cufftHandle = int;
using cufftReal = float;
using cufftComplex = float2;

cufftResult cufftGetVersion(int *version);
cufftResult cufftCreate(cufftHandle *handle);
cufftResult cufftDestroy(cufftHandle handle);
cufftResult cufftSetAutoAllocation(cufftHandle handle, int automatic);
cufftResult cufftSetWorkArea(cufftHandle handle, void *area);
cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream);
cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, const long long *lengths,
                                const long long *in_embed, long long in_stride,
                                long long in_distance, const long long *out_embed,
                                long long out_stride, long long out_distance, cufftType type,
                                long long batch, size_t *work_size);
cufftResult cufftExecR2C(cufftHandle handle, cufftReal *in, cufftComplex *out);
cufftResult cufftExecC2R(cufftHandle handle, cufftComplex *in, cufftReal *out);
cufftResult cufftExecC2C(cufftHandle handle, cufftComplex *in, cufftComplex *out, int direction);
