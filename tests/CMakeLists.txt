# Test programs, for `ctest --test-dir build/tests`. A new folder needs no line here.
enable_testing()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
