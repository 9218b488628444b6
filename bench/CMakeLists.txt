add_library(bench_harness STATIC timers/harness.c timers/npy.c)
target_link_libraries(bench_harness PUBLIC fovea_core)

add_executable(bench-steps timers/steps.c)
target_link_libraries(bench-steps PRIVATE bench_harness fovea_ops fovea_codec fovea_cpu)

# NPP is a peer, not a dependency. It is linked statically so that the program runs on any host.
set(FOVEA_NPP_ROOT "" CACHE PATH "Where NPP's include/ and lib/ are, if not in the CUDA toolkit")
find_package(CUDAToolkit QUIET)
set(npp_places ${FOVEA_NPP_ROOT} ${CUDAToolkit_TARGET_DIR} ${CUDAToolkit_LIBRARY_ROOT})
find_path(NPP_INCLUDE_DIR nppi.h HINTS ${npp_places} PATH_SUFFIXES include)
foreach(part nppif nppig nppim nppicc nppidei nppial nppist nppitc nppc)
    find_library(NPP_${part} NAMES ${part}_static ${part}
                 HINTS ${npp_places} PATH_SUFFIXES lib lib64)
    list(APPEND npp_libraries ${NPP_${part}})
endforeach()

if(CUDAToolkit_FOUND AND NPP_INCLUDE_DIR AND NOT npp_libraries MATCHES "NOTFOUND")
    add_executable(bench-npp timers/npp.c timers/npp_routines.c timers/npp_catalog.c)
    target_include_directories(bench-npp SYSTEM PRIVATE ${NPP_INCLUDE_DIR})
    target_link_libraries(bench-npp PRIVATE bench_harness ${npp_libraries} CUDA::cudart_static
                          CUDA::culibos stdc++)
else()
    message(STATUS "NPP was not found (see FOVEA_NPP_ROOT), so bench-npp is not built")
endif()

add_executable(bench-floor floor.c)
target_link_libraries(bench-floor PRIVATE Threads::Threads)

add_executable(bench-jpeg jpeg/stages.c)
target_link_libraries(bench-jpeg PRIVATE fovea_codec)

add_executable(bench-graphs graphs/timer.c graphs/generate.c)
target_link_libraries(bench-graphs PRIVATE fovea_cpu fovea_core)

add_executable(bench-graph-files graph_files/speed.c)
target_link_libraries(bench-graph-files PRIVATE fovea_codec)
