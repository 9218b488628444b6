add_library(scripted-backend MODULE scripted_backend.c)
set_target_properties(scripted-backend PROPERTIES PREFIX "")
target_link_libraries(scripted-backend PRIVATE fovea_cpu)

add_executable(fuzz-multipart fuzz_multipart.c
    ${PROJECT_SOURCE_DIR}/server/multipart.c ${PROJECT_SOURCE_DIR}/server/text.c)
target_link_libraries(fuzz-multipart PRIVATE fovea_core)
