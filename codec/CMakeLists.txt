pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET
    expat zlib libdeflate libisal libjpeg libtiff-4>=4.5 libwebp libwebpmux lcms2
    libseccomp>=2.5)
find_package(GIF 5.2 REQUIRED)

find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)

fovea_library(fovea_codec)
target_sources(fovea_codec PRIVATE text/decimal.cpp)
target_include_directories(fovea_codec PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
set_target_properties(fovea_codec PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(fovea_codec PUBLIC fovea_core PRIVATE PkgConfig::CODECS GIF::GIF)

# A format whose library is optional, and loaded at run time. Where pkg-config has the modules, its
# files are compiled and FOVEA_<NAME> is the first one's soname.
function(fovea_optional_format name files)
    pkg_check_modules(${name} QUIET ${ARGN})
    file(GLOB files ${files})
    if(${name}_FOUND)
        list(GET ${name}_LINK_LIBRARIES 0 library)
        execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
    endif()
    if(headers MATCHES "SONAME +([^\n]+)")
        set_property(SOURCE ${files} format.c typeset.c
            APPEND PROPERTY COMPILE_DEFINITIONS FOVEA_${name}="${CMAKE_MATCH_1}")
        set_property(GLOBAL APPEND PROPERTY FOVEA_FORMAT_SONAMES ${CMAKE_MATCH_1})
        list(TRANSFORM ${name}_INCLUDE_DIRS PREPEND -isystem)
        set_property(SOURCE ${files} PROPERTY COMPILE_OPTIONS ${${name}_INCLUDE_DIRS})
    else()
        message(STATUS "Building without ${ARGV2}, so its format gets 415")
        set_property(SOURCE ${files} PROPERTY HEADER_FILE_ONLY ON)
    endif()
endfunction()

fovea_optional_format(LIBHEIF heif/heic_*.c libheif>=1.14)
fovea_optional_format(LIBAVIF heif/avif_*.c libavif>=0.11)
fovea_optional_format(LIBSNDFILE sound/*.c sndfile>=1.0.31)
fovea_optional_format(LIBRSVG svg/*.c librsvg-2.0>=2.52 fontconfig freetype2 harfbuzz pangocairo)
if(LIBRSVG_FOUND) # svg/fonts.h says why
    target_link_options(fovea_codec INTERFACE LINKER:--export-dynamic-symbol=FT_New_Face
        LINKER:--export-dynamic-symbol=hb_blob_create_from_file)
endif()
