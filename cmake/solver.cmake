# Cbc and Clp, for `closwork aggregate`. They are optional, and loaded only when a method needs them.
option(CLOSWORK_SOLVER "Use COIN-OR's Cbc and Clp if they are installed" ON)
if(CLOSWORK_SOLVER)
  pkg_check_modules(CBC QUIET cbc)
  find_library(CBC_LIBRARY CbcSolver HINTS ${CBC_LIBRARY_DIRS})
  find_library(CLP_LIBRARY NAMES ClpSolver Clp HINTS ${CBC_LIBRARY_DIRS})
endif()
if(CLOSWORK_SOLVER AND CBC_FOUND AND CBC_LIBRARY AND CLP_LIBRARY)
  # By their versioned names, which need no development package and change with the interface.
  foreach(library CBC_LIBRARY CLP_LIBRARY)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${${library}} OUTPUT_VARIABLE headers ERROR_QUIET)
    if(headers MATCHES "SONAME +([^\n]+)")
      get_filename_component(folder ${${library}} DIRECTORY)
      set(${library} ${folder}/${CMAKE_MATCH_1})
    endif()
  endforeach()
  list(TRANSFORM CBC_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE solver_includes)
  set_source_files_properties(src/plan/aggregate/solver.c PROPERTIES
    COMPILE_OPTIONS "${solver_includes}"
    COMPILE_DEFINITIONS "CLOSWORK_CBC=\"${CBC_LIBRARY}\";CLOSWORK_CLP=\"${CLP_LIBRARY}\"")
else()
  message(STATUS "No Cbc: aggregate's methods relax and grid need the package coinor-libcbc-dev")
endif()
