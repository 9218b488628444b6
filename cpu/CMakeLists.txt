# Kernels are compiled once for each instruction set, and cpu.c picks one at run time.
file(GLOB graph CONFIGURE_DEPENDS graph/*.c)
set_source_files_properties(${graph} PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
add_library(fovea_cpu STATIC runtime/cpu.c runtime/tiles.c fft/plan.c ${graph})
target_link_libraries(fovea_cpu PUBLIC fovea_core)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c fft/*.c volumes/*.c)
list(FILTER kernels EXCLUDE REGEX "/plan\\.c$")

function(fovea_cpu_kernels isa)
    add_library(fovea_cpu_${isa} OBJECT ${kernels})
    target_compile_definitions(fovea_cpu_${isa} PRIVATE FV_ISA="${isa}")
    target_compile_options(fovea_cpu_${isa} PRIVATE
        -fno-math-errno -fno-trapping-math -ffp-contract=fast ${ARGN})
    if(FOVEA_SANITIZE)
        target_compile_definitions(fovea_cpu_${isa} PRIVATE FV_SANITIZED)
        target_compile_options(fovea_cpu_${isa} PRIVATE -O1)
    endif()
    target_sources(fovea_cpu PRIVATE $<TARGET_OBJECTS:fovea_cpu_${isa}>)
endfunction()

fovea_cpu_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    fovea_cpu_kernels(avx2 -mavx2 -mfma)
endif()
