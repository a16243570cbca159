# What is installed, and the Debian packages.
include(CMakePackageConfigHelpers)
set(package_scripts ${CMAKE_CURRENT_LIST_DIR}/package)

# Both libraries are made of one object, in which only the cw_ names stay global.
set(api_object ${PROJECT_BINARY_DIR}/closwork_api.o)
add_custom_command(
  OUTPUT ${api_object}
  COMMAND ${CMAKE_COMMAND} -DARCHIVE=$<TARGET_FILE:libcloswork> -DOUTPUT=${api_object}
          -DNM=${CMAKE_NM} -DCOMPILER=${CMAKE_C_COMPILER} -DOBJCOPY=${CMAKE_OBJCOPY}
          -P ${package_scripts}/keep_api.cmake
  DEPENDS libcloswork ${package_scripts}/keep_api.cmake
  COMMENT "Hiding all but the cw_ functions"
  VERBATIM)
add_custom_target(api_object DEPENDS ${api_object})
foreach(kind STATIC SHARED)
  string(TOLOWER ${kind} name)
  add_library(closwork_${name} ${kind} ${api_object})
  add_dependencies(closwork_${name} api_object)
  set_target_properties(closwork_${name} PROPERTIES OUTPUT_NAME closwork LINKER_LANGUAGE C)
  target_include_directories(closwork_${name} INTERFACE
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
set(private_libraries ${YAML_LDFLAGS} ${JANSSON_LDFLAGS} ${ZLIB_LDFLAGS} -lm -ldl -pthread)
foreach(folder ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
  list(REMOVE_ITEM private_libraries -L${folder})
endforeach()
target_link_libraries(closwork_shared PRIVATE ${private_libraries})
target_link_libraries(closwork_static INTERFACE ${private_libraries})
target_link_options(closwork_static INTERFACE "LINKER:--export-dynamic-symbol=cw_*")
set_target_properties(closwork_shared PROPERTIES
  EXPORT_NAME closwork VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(closwork_static PROPERTIES EXPORT_NAME static)

# The .pc file finds the prefix from its own place, since `cmake --install --prefix` may change it.
list(JOIN private_libraries " " private_libraries)
file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${package_scripts}/closwork.pc.in closwork.pc @ONLY)
write_basic_package_version_file(closwork-config-version.cmake COMPATIBILITY AnyNewerVersion)

set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/scenario.schema.json
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:closwork> -DFOLDER=${generated}
          -P ${package_scripts}/generate.cmake
  DEPENDS closwork ${package_scripts}/generate.cmake
  COMMENT "Generating the manual pages, the completion and the schema"
  VERBATIM)
add_custom_target(installables ALL DEPENDS ${generated}/scenario.schema.json)
add_dependencies(installables closwork_static closwork_shared)

install(TARGETS closwork)
install(TARGETS closwork_static closwork_shared EXPORT closwork)
install(DIRECTORY include/closwork TYPE INCLUDE)
install(EXPORT closwork NAMESPACE closwork:: FILE closwork-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/closwork)
install(FILES ${PROJECT_BINARY_DIR}/closwork-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/closwork)
install(FILES ${PROJECT_BINARY_DIR}/closwork.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY ${generated}/man1 TYPE MAN)
install(FILES ${generated}/closwork
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${generated}/scenario.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/closwork)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples studies TYPE DOC PATTERN __pycache__ EXCLUDE)

# The MPI module is a package of its own, so that the program does not depend on Open MPI.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Closwork authors" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# CPack's own list of libraries would warn of the MPI module.
set(control ${PROJECT_BINARY_DIR}/debian)
file(CONFIGURE OUTPUT ${control}/shlibs CONTENT "libcloswork 0 closwork (>= ${PROJECT_VERSION})\n")
file(CONFIGURE OUTPUT ${control}/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
set(CPACK_PRE_BUILD_SCRIPTS ${package_scripts}/debian.cmake)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME closwork)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The program, its libraries and headers, and the manual.")
execute_process(COMMAND dpkg-query --search "${CBC_LIBRARY}" OUTPUT_VARIABLE owner ERROR_QUIET)
if(CBC_LIBRARY AND owner MATCHES "^[^:]+")
  set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS ${CMAKE_MATCH_0})
endif()
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS
    "closwork-mpi, iproute2, nftables, frr, libibverbs1, libhiredis-dev, python3")
set(CPACK_DEBIAN_MPI_DESCRIPTION "The module with which mpirun shares one run among machines.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "closwork (= ${PROJECT_VERSION}), openmpi-bin")
include(CPack)
