add_library(scripted-backend MODULE scripted_backend.c)
set_target_properties(scripted-backend PROPERTIES PREFIX "")
target_link_libraries(scripted-backend PRIVATE fovea_cpu)

add_executable(fuzz-multipart fuzz_multipart.c)
target_link_libraries(fuzz-multipart PRIVATE fovea_server)

add_executable(fovead-starved starve.c ${PROJECT_SOURCE_DIR}/server/main.c)
target_link_libraries(fovead-starved PRIVATE fovea_server)
target_link_options(fovead-starved PRIVATE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup
    LINKER:--wrap=fv_pool_alloc,--wrap=json_loads)

add_executable(fovead-gated gated.c ${PROJECT_SOURCE_DIR}/server/main.c)
target_link_libraries(fovead-gated PRIVATE fovea_server)
target_link_options(fovead-gated PRIVATE LINKER:--wrap=fv_job_encode)

# For the doctor: a libcuda.
add_library(fake-driver MODULE fake_driver.c)
set_target_properties(fake-driver PROPERTIES PREFIX "" SKIP_BUILD_RPATH ON)
