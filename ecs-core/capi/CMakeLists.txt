# After `add_subdirectory` of this folder, link one of:
#   ashlar::static, ashlar::shared   the library, which cargo builds
#   ashlar::header                   the header alone, for a mod
cmake_minimum_required(VERSION 3.20)
project(ashlar C)

set(ASHLAR_PROFILE release CACHE STRING "Cargo's profile: release or dev")
set(ASHLAR_TARGET_DIR ${CMAKE_CURRENT_BINARY_DIR}/cargo CACHE PATH "Where cargo builds")
find_program(CARGO cargo HINTS $ENV{HOME}/.cargo/bin REQUIRED)
find_package(Threads REQUIRED)

string(REGEX REPLACE "^dev$" debug folder ${ASHLAR_PROFILE})
set(built ${ASHLAR_TARGET_DIR}/${folder})
set(static_file ${built}/${CMAKE_STATIC_LIBRARY_PREFIX}ashlar_capi${CMAKE_STATIC_LIBRARY_SUFFIX})
set(shared_file ${built}/${CMAKE_SHARED_LIBRARY_PREFIX}ashlar_capi${CMAKE_SHARED_LIBRARY_SUFFIX})

# It always runs, since cargo knows what is out of date.
add_custom_target(ashlar_cargo
  COMMAND ${CARGO} build --locked --profile ${ASHLAR_PROFILE} --target-dir ${ASHLAR_TARGET_DIR}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  BYPRODUCTS ${static_file} ${shared_file}
  USES_TERMINAL)

add_library(ashlar::header INTERFACE IMPORTED GLOBAL)
target_include_directories(ashlar::header INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)

add_library(ashlar::static STATIC IMPORTED GLOBAL)
set_target_properties(ashlar::static PROPERTIES IMPORTED_LOCATION ${static_file})
target_link_libraries(ashlar::static INTERFACE ashlar::header Threads::Threads ${CMAKE_DL_LIBS} $<$<BOOL:${UNIX}>:m>)
add_dependencies(ashlar::static ashlar_cargo)

add_library(ashlar::shared SHARED IMPORTED GLOBAL)
set_target_properties(ashlar::shared PROPERTIES IMPORTED_LOCATION ${shared_file} IMPORTED_NO_SONAME ON)
target_link_libraries(ashlar::shared INTERFACE ashlar::header)
add_dependencies(ashlar::shared ashlar_cargo)
