pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET
    libpng zlib libdeflate libisal libjpeg libtiff-4>=4.5 libwebp libwebpdemux libwebpmux lcms2)
find_package(GIF 5.2 REQUIRED)

fovea_library(fovea_codec)
target_link_libraries(fovea_codec PUBLIC fovea_core PRIVATE PkgConfig::CODECS GIF::GIF)
