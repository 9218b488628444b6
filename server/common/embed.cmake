# Writes files as the rows of the table in embedded.c. That happens when CMake configures, so that
# the linters find the rows without a build, and again whenever one of the files changes.
set(embedded_rows "")

function(fovea_embed name file)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    file(SIZE ${file} size)
    file(MD5 ${file} tag)
    string(APPEND embedded_rows
        "{\"${name}\", {(const uint8_t *)\"${bytes}\", ${size}}, \"${tag}\"},\n")
    set(embedded_rows "${embedded_rows}" PARENT_SCOPE)
endfunction()

set(web ${PROJECT_SOURCE_DIR}/clients/web)
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${web}
    ${web}/*.html ${web}/*.css ${web}/*.js ${web}/*.svg ${web}/*.jpg)
foreach(name ${names})
    fovea_embed(playground/${name} ${web}/${name})
endforeach()
fovea_embed(playground/samples/coffee.jpg ${PROJECT_SOURCE_DIR}/scripts/sample.jpg)
fovea_embed(playground/samples/shaken.jpg ${PROJECT_SOURCE_DIR}/docs/deblur/before.jpg)
foreach(name paths components schemas)
    fovea_embed(openapi/${name}.json ${CMAKE_CURRENT_SOURCE_DIR}/openapi/${name}.json)
endforeach()

file(CONFIGURE OUTPUT embedded_rows.inc CONTENT "@embedded_rows@" @ONLY)
target_include_directories(fovea_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
