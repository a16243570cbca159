pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC libcloswork PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BUILD_DIR="${PROJECT_BINARY_DIR}"
  C_COMPILER="${CMAKE_C_COMPILER}"
  CLOSWORK_PROGRAM="$<TARGET_FILE:closwork>")

# tests/FOLDER/test_NAME.c becomes the program FOLDER_NAME and the test FOLDER/NAME.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source ${test_sources})
  string(REGEX REPLACE "test_([^/]*)\\.c$" "\\1" name ${source})
  string(REPLACE "/" "_" program ${name})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${program})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
  if(name MATCHES "^live/")
    set_tests_properties(${name} PROPERTIES LABELS live SKIP_RETURN_CODE 77)
  endif()
endforeach()

# The tests build these against the installed headers. This target shows them to the linters.
add_library(plugin_sources OBJECT ../examples/plugin/sticky.c ../examples/embed/compare.c
            plugins/flawed.c plugins/mishap.c)
target_include_directories(plugin_sources PRIVATE ../include)

if(VERBS_FOUND)
  add_library(fake_verbs SHARED transfer/fake_verbs.c)
  target_include_directories(fake_verbs PRIVATE ${VERBS_INCLUDE_DIRS})
  set_target_properties(fake_verbs PROPERTIES OUTPUT_NAME ibverbs SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY fake_verbs)
  add_dependencies(transfer_commands fake_verbs)
  target_compile_definitions(transfer_commands PRIVATE FAKE_VERBS="$<TARGET_FILE_DIR:fake_verbs>")
endif()
add_dependencies(cli_plugin installables)
add_dependencies(package_install installables)
target_compile_definitions(package_install PRIVATE SANITIZERS="${CLOSWORK_SANITIZE}")
target_compile_definitions(tutorials PRIVATE SANITIZERS="${CLOSWORK_SANITIZE}")

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*_targets.c)
add_library(fuzz_targets OBJECT ${fuzz_sources} fuzz/fence.c fuzz/fuzz.c)
target_link_libraries(fuzz_targets PUBLIC test_support)
foreach(function plugin_load dlopen execvp getaddrinfo posix_spawnp socket)
  target_link_options(fuzz_targets INTERFACE "LINKER:--wrap=${function}")
endforeach()
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)
if(CLOSWORK_FUZZER)
  add_executable(fuzzer fuzz/fuzzer.c fuzz/mutate.c)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT fuzz/fuzzer.c fuzz/mutate.c) # for the linters
endif()
target_link_libraries(fuzzer PRIVATE fuzz_targets)

add_library(failing_system MODULE cli/failing_system.c)
target_link_libraries(failing_system PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(failing_system PROPERTIES C_VISIBILITY_PRESET default)
add_dependencies(cli_mishaps failing_system)
target_compile_definitions(cli_mishaps PRIVATE SANITIZERS="${CLOSWORK_SANITIZE}"
                           FAILING_SYSTEM="$<TARGET_FILE:failing_system>")
