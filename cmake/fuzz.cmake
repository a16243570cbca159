# With clang's ASan, the parsers get the coverage counters that guide libFuzzer. The rest of the
# library goes without, since they would slow every simulation in the tests.
if(CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CLOSWORK_SANITIZE MATCHES "address")
  set(CLOSWORK_FUZZER ON)
  foreach(pattern
      format/ report/
      base/param base/prefix base/settings base/spec base/strings base/units
      fabric/generate fabric/.*list fabric/link_name fabric/hash_choice fabric/hash_functions
      fabric/tenants
      workload/sizes workload/traffic workload/job/allocation workload/job/job_
      sim/blueprint/ sim/fault_list sim/record/tracer
      scheme/registry scheme/control/wcmp/community
      live/.*wire live/endpoint live/agent/scrape live/transfer/arrival
      run/keys run/scenario)
    set(parser_sources ${library_sources})
    list(FILTER parser_sources INCLUDE REGEX "/src/${pattern}")
    if(NOT parser_sources)
      message(FATAL_ERROR "No source matches ${pattern}: a parser that has moved is fuzzed blindly")
    endif()
    set_source_files_properties(${parser_sources} PROPERTIES
      COMPILE_FLAGS -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
  endforeach()
endif()
