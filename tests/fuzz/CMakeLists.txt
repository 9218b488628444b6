# libFuzzer comes with Clang. `scripts/test fuzz` sets up such a build.
if(NOT CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
    return()
endif()

foreach(name arrays files graphs png scans)
    add_executable(fuzz-${name} ${name}.c)
    target_link_libraries(fuzz-${name} PRIVATE fovea_codec)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endforeach()
find_package(PNG REQUIRED)
target_link_libraries(fuzz-png PRIVATE PNG::PNG)
