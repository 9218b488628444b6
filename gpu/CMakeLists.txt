if(FOVEA_CUDA STREQUAL "OFF")
    return()
endif()

include(CheckLanguage)
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(FOVEA_NVCC nvcc PATHS /usr/local/cuda/bin)
    if(FOVEA_NVCC)
        set(CMAKE_CUDA_COMPILER ${FOVEA_NVCC} CACHE FILEPATH "")
    endif()
endif()
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
    if(FOVEA_CUDA STREQUAL "ON")
        message(FATAL_ERROR "FOVEA_CUDA is ON, but there is no nvcc. Install the CUDA toolkit, "
                            "or name its compiler with -DCMAKE_CUDA_COMPILER=PATH.")
    endif()
    message(STATUS "No CUDA toolkit: building the CPU back end only")
    return()
endif()

# Machine code for Turing, Ampere, Ada and Hopper, and for RTX 50 where nvcc knows it (12.8 on).
# Any other GPU compiles Hopper's PTX.
if(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 89-real 90)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
    if(known MATCHES sm_120)
        list(APPEND CMAKE_CUDA_ARCHITECTURES 120-real)
    endif()
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12.4 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cu)
list(FILTER sources EXCLUDE REGEX "nvrtc.cu$")
add_library(fovea-cuda MODULE ${sources})
set_target_properties(fovea-cuda PROPERTIES
    PREFIX ""
    CUDA_STANDARD 17
    CUDA_RUNTIME_LIBRARY Static
    CUDA_VISIBILITY_PRESET hidden
    INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_options(fovea-cuda PRIVATE -lineinfo -Xcompiler=-Wall,-Wextra)
if(FOVEA_WERROR)
    target_compile_options(fovea-cuda PRIVATE --Werror=all-warnings)
endif()
target_link_libraries(fovea-cuda PRIVATE fovea_core ${CMAKE_DL_LIBS})

# NVRTC is loaded at run time. The headers that it compiles go into the module as strings.
find_path(FOVEA_NVRTC_INCLUDE nvrtc.h HINTS ${CUDAToolkit_INCLUDE_DIRS} DOC "Folder of nvrtc.h")
if(FOVEA_NVRTC_INCLUDE AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    foreach(header map/kernel.cuh map/arguments.cuh ../core/sample.h)
        file(READ ${header} text)
        string(APPEND strings "R\"header(${text})header\",\n")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    endforeach()
    file(CONFIGURE OUTPUT map_headers.inc CONTENT "@strings@" @ONLY)
    target_sources(fovea-cuda PRIVATE map/nvrtc.cu)
    target_include_directories(fovea-cuda SYSTEM PRIVATE
                               ${FOVEA_NVRTC_INCLUDE} ${CMAKE_CURRENT_BINARY_DIR})
else()
    target_sources(fovea-cuda PRIVATE map/no_nvrtc.cu)
    message(STATUS "No nvrtc.h from CUDA 12.8 or later: pointwise steps stay interpreted")
endif()
