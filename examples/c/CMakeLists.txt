cmake_minimum_required(VERSION 3.20)
project(ashlar_examples C CXX)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)
add_subdirectory(../../ecs-core/capi ashlar)

add_executable(sparks sparks.c)
target_link_libraries(sparks ashlar::static)

# The same source as C++, on the shared library.
configure_file(sparks.c sparks.cpp COPYONLY)
add_executable(sparks_cpp ${CMAKE_CURRENT_BINARY_DIR}/sparks.cpp)
target_link_libraries(sparks_cpp ashlar::shared)

add_library(night_school MODULE night_school.c)
target_link_libraries(night_school ashlar::header)

enable_testing()
add_test(NAME c COMMAND sparks)
add_test(NAME cpp COMMAND sparks_cpp)
