# With clang's ASan, the parsers get the coverage counters that guide libFuzzer. The rest of the
# library goes without, since they would slow every simulation in the tests.
if(CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CLOSWORK_SANITIZE MATCHES "address")
  set(CLOSWORK_FUZZER ON)
  set(parser_patterns
    "format/" "report/" "base/(param|prefix|settings|spec|strings|units)"
    "fabric/(generate|.*list|link_name|hash_choice|hash_functions|tenants)"
    "workload/(sizes|traffic)" "workload/job/(allocation|job_)"
    "sim/(blueprint/|fault_list|record/tracer)"
    "scheme/(registry|control/wcmp/community)" "live/(.*wire|endpoint|agent/scrape|transfer/arrival)"
    "run/(keys|scenario)")
  list(JOIN parser_patterns "|" parser_patterns)
  set(parser_sources ${library_sources})
  list(FILTER parser_sources INCLUDE REGEX "/src/(${parser_patterns})")
  set_source_files_properties(${parser_sources} PROPERTIES
    COMPILE_FLAGS -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
endif()
