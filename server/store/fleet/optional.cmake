# What a fleet and remote sources add to fovea_server. Their libraries are needed neither to build
# nor to run the rest: a file is compiled only where its library's headers are, and loads that at run time.

# Compiles `file` and defines FOVEA_<NAME> as the library's soname, if pkg-config has the modules.
function(fovea_optional name file)
    pkg_check_modules(${name} QUIET ${ARGN})
    if(${name}_FOUND)
        list(GET ${name}_LINK_LIBRARIES 0 library)
        execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
    endif()
    if(headers MATCHES "SONAME +([^\n]+)")
        set_property(SOURCE ${file} store/fleet/absent.c sources/absent.c
            APPEND PROPERTY COMPILE_DEFINITIONS FOVEA_${name}="${CMAKE_MATCH_1}")
        list(TRANSFORM ${name}_INCLUDE_DIRS REPLACE "/hiredis$" "")
        list(TRANSFORM ${name}_INCLUDE_DIRS PREPEND -isystem)
        set_property(SOURCE ${file} PROPERTY COMPILE_OPTIONS ${${name}_INCLUDE_DIRS})
    else()
        message(STATUS "Building without ${ARGV2}, which only a fleet or a remote source can need")
        set_property(SOURCE ${file} PROPERTY HEADER_FILE_ONLY ON)
    endif()
endfunction()

fovea_optional(HIREDIS store/fleet/redis.c hiredis>=0.14)
fovea_optional(HIREDIS_SSL store/fleet/tls.c hiredis_ssl>=1.0 hiredis libssl>=3.0)
fovea_optional(LIBCURL "store/fleet/bucket.c;store/fleet/curl.c;sources/remote.c" libcurl>=7.86)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS store/fleet/store.lua)
file(READ store/fleet/store.lua script HEX)
string(REGEX REPLACE "(..)" "0x\\1," script ${script})
file(CONFIGURE OUTPUT store_script.c CONTENT "const char fv_store_script[] = {${script}0};\n")
target_sources(fovea_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/store_script.c)
