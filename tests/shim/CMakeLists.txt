option(FOVEA_SHIM "Build the CUDA kernels for the host, with the tests" ON)
if(NOT FOVEA_SHIM)
    return()
endif()

enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
# Kernels have many template instances, which are slow to compile at a higher level.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
add_compile_options(-Wall -Wextra)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fovea_shim OBJECT ${sources})
target_include_directories(fovea_shim PUBLIC include)
target_compile_definitions(fovea_shim PUBLIC FOVEA_SHIM)
target_compile_options(fovea_shim PRIVATE -O2 -fcf-protection=none -fno-semantic-interposition)
target_link_libraries(fovea_shim PUBLIC fovea_core)
# Fibers leave their frames behind, which the sanitizers' own record of the stack cannot follow.
set_source_files_properties(block.cpp fiber.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

# Builds `target` from CUDA files. The device's thread never ends, so its code must stay loaded.
function(add_kernels target)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
    target_sources(${target} PRIVATE ${ARGN})
    target_compile_options(${target} PRIVATE
        -Wno-unknown-pragmas -Wno-maybe-uninitialized -fno-strict-aliasing
        -fsanitize=alignment,bounds -fno-sanitize-recover=alignment,bounds)
    target_link_libraries(${target} PRIVATE fovea_shim)
    target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)
endfunction()

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/gpu/*.cu)
list(FILTER kernels EXCLUDE REGEX "nvrtc.cu$|nvdec.cu$")
add_library(fovea-cuda-shim MODULE)
set_target_properties(fovea-cuda-shim PROPERTIES PREFIX "")
add_kernels(fovea-cuda-shim ${kernels} maps/compiler.cpp video/nvdec.cpp video/hevc.cpp)
target_link_libraries(fovea-cuda-shim PRIVATE webp de265)
# The operations' tests spend most of their time in these, which repay a higher level.
if(NOT FOVEA_SANITIZE)
    list(FILTER kernels INCLUDE REGEX "/gpu/(map/interpreter|fft/passes|fft/ladder).cu$")
    set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -O3)
endif()
# Compiled maps link to the shim's functions in the module.
set_target_properties(fovea_shim PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_options(fovea-cuda-shim PRIVATE LINKER:-Bsymbolic)
set_property(SOURCE maps/compiler.cpp PROPERTY COMPILE_DEFINITIONS
    SHIM_COMPILER="${CMAKE_CXX_COMPILER}" SHIM_ROOT="${PROJECT_SOURCE_DIR}"
    SHIM_INCLUDE="${CMAKE_CURRENT_SOURCE_DIR}/include")

add_executable(check-shim)
add_kernels(check-shim planted/kernels.cu)
