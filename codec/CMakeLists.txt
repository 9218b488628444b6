pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET
    expat zlib libdeflate libisal libjpeg libtiff-4>=4.5 libwebp libwebpmux lcms2
    libseccomp>=2.5)
find_package(GIF 5.2 REQUIRED)

find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)

fovea_library(fovea_codec)
target_sources(fovea_codec PRIVATE text/scan.cpp)
target_include_directories(fovea_codec PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
set_target_properties(fovea_codec PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(fovea_codec PUBLIC fovea_core PRIVATE PkgConfig::CODECS GIF::GIF)
