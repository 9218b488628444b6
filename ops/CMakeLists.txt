fovea_library(fovea_ops)
target_link_libraries(fovea_ops PUBLIC fovea_core)
