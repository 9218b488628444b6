/* The runtime's types and constants, as far as gpu/ has a use for them. */
#pragma once

#include "shim/vectors.h"

#include <stddef.h>

#define CUDART_VERSION 12000

#define SHIM_ERRORS(X)                                                        \
    X(cudaSuccess, 0, "no error")                                             \
    X(cudaErrorInvalidValue, 1, "invalid argument")                           \
    X(cudaErrorMemoryAllocation, 2, "out of memory")                          \
    X(cudaErrorInitializationError, 3, "initialization error")                \
    X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")     \
    X(cudaErrorInsufficientDriver, 35, "the driver is too old")               \
    X(cudaErrorNoDevice, 100, "no device")                                    \
    X(cudaErrorInvalidDevice, 101, "invalid device ordinal")                  \
    X(cudaErrorNoKernelImageForDevice, 209, "no kernel image for the device") \
    X(cudaErrorECCUncorrectable, 214, "uncorrectable ECC error")              \
    X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")         \
    X(cudaErrorNotReady, 600, "device not ready")                             \
    X(cudaErrorIllegalAddress, 700, "illegal memory access")                  \
    X(cudaErrorLaunchOutOfResources, 701, "too many resources requested")     \
    X(cudaErrorLaunchTimeout, 702, "the launch timed out")                    \
    X(cudaErrorAssert, 710, "device-side assert triggered")                   \
    X(cudaErrorHardwareStackError, 714, "hardware stack error")               \
    X(cudaErrorIllegalInstruction, 715, "illegal instruction")                \
    X(cudaErrorMisalignedAddress, 716, "misaligned address")                  \
    X(cudaErrorInvalidAddressSpace, 717, "invalid address space")             \
    X(cudaErrorInvalidPc, 718, "invalid program counter")                     \
    X(cudaErrorLaunchFailure, 719, "unspecified launch failure")              \
    X(cudaErrorUnknown, 999, "unknown error")

#define SHIM_ERROR_CONSTANT(name, number, text) name = (number),
enum cudaError_t { SHIM_ERRORS(SHIM_ERROR_CONSTANT) };
#undef SHIM_ERROR_CONSTANT

using cudaStream_t = struct CUstream_st *;
using cudaEvent_t = struct CUevent_st *;
using cudaMemPool_t = struct CUmemPoolHandle_st *;

constexpr unsigned cudaStreamDefault = 0, cudaStreamNonBlocking = 1;
constexpr unsigned cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2;
constexpr unsigned cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2;
constexpr unsigned cudaHostRegisterPortable = 1;
constexpr unsigned cudaDeviceScheduleAuto = 0, cudaDeviceScheduleSpin = 1,
                   cudaDeviceScheduleYield = 2, cudaDeviceScheduleBlockingSync = 4;
constexpr int cudaSharedmemCarveoutMaxShared = 100;

enum cudaMemcpyKind {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault,
};

enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize,
    cudaFuncAttributePreferredSharedMemoryCarveout,
};

enum cudaDeviceAttr {
    cudaDevAttrComputeCapabilityMajor,
    cudaDevAttrComputeCapabilityMinor,
    cudaDevAttrMultiProcessorCount,
    cudaDevAttrMaxSharedMemoryPerBlockOptin,
    cudaDevAttrMemoryPoolsSupported,
};

enum cudaMemPoolAttr {
    cudaMemPoolReuseAllowInternalDependencies,
    cudaMemPoolAttrReleaseThreshold,
    cudaMemPoolAttrReservedMemCurrent,
    cudaMemPoolAttrReservedMemHigh,
    cudaMemPoolAttrUsedMemCurrent,
    cudaMemPoolAttrUsedMemHigh,
};

enum cudaMemAllocationType { cudaMemAllocationTypePinned = 1 };
enum cudaMemAllocationHandleType { cudaMemHandleTypeNone };
enum cudaMemLocationType { cudaMemLocationTypeDevice = 1 };

struct cudaMemPoolProps {
    cudaMemAllocationType allocType;
    cudaMemAllocationHandleType handleTypes;
    struct {
        cudaMemLocationType type;
        int id;
    } location;
    size_t maxSize;
};

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
    int major, minor, multiProcessorCount, maxThreadsPerMultiProcessor, memoryPoolsSupported;
};

struct cudaFuncAttributes {
    size_t sharedSizeBytes;
    int ptxVersion;
};

enum cudaLaunchAttributeID { cudaLaunchAttributeProgrammaticStreamSerialization };

struct cudaLaunchAttribute {
    cudaLaunchAttributeID id;
    struct {
        int programmaticStreamSerializationAllowed;
    } val;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute *attrs;
    unsigned numAttrs;
};
