cmake_minimum_required(VERSION 3.19)
project(closwork VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Simulate, plan and probe the RDMA fabrics of AI clusters")

option(CLOSWORK_TESTS "Build the tests and the benchmark programs" ON)
set(CLOSWORK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

add_compile_definitions(_GNU_SOURCE CLOSWORK_VERSION="${PROJECT_VERSION}")
# Fused multiply-add would make results depend on the processor.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                    -Wno-sign-conversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla)
# A later compiler's new warnings must not stop a user's build.
string(REGEX MATCH "^(GNU-12|Clang-14)\\." checked_compiler
       "${CMAKE_C_COMPILER_ID}-${CMAKE_C_COMPILER_VERSION}")
string(COMPARE NOTEQUAL "${checked_compiler}" "" is_checked)
option(CLOSWORK_WERROR "Take warnings for errors" ${is_checked})
if(CLOSWORK_WERROR)
  add_compile_options(-Werror)
endif()
if(CLOSWORK_SANITIZE)
  add_compile_options(-fsanitize=${CLOSWORK_SANITIZE} -fno-sanitize-recover=all -g -O1)
  add_link_options(-fsanitize=${CLOSWORK_SANITIZE})
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/(mpi/)?[^/]*$")
add_library(libcloswork STATIC ${library_sources})
# The program and the tests link this one. cmake/package.cmake makes the installed ones from it.
set_target_properties(libcloswork PROPERTIES OUTPUT_NAME closwork_all POSITION_INDEPENDENT_CODE ON)
target_compile_options(libcloswork PRIVATE -fno-semantic-interposition)
target_include_directories(libcloswork PUBLIC include src)
target_link_libraries(libcloswork PUBLIC PkgConfig::YAML PkgConfig::JANSSON Threads::Threads m
                      PkgConfig::ZLIB ${CMAKE_DL_LIBS})
# Plug-ins call the cw_ functions. Any other exported name could replace one of a plug-in's own.
target_link_options(libcloswork INTERFACE "LINKER:--export-dynamic-symbol=cw_*")
include(cmake/page.cmake)
include(cmake/solver.cmake)
include(cmake/verbs.cmake)
include(cmake/fuzz.cmake)
include(cmake/hiredis.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(closwork ${cli_sources})
target_link_libraries(closwork PRIVATE libcloswork)
include(cmake/mpi.cmake)
include(cmake/systemd.cmake)
include(cmake/package.cmake)

if(CLOSWORK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
