# Embeds the files of src/report/web, and Vega if it is installed, in the library.
set(CLOSWORK_VEGA_DIR /usr/share/javascript/vega CACHE PATH
    "Folder with vega.min.js, or with Vega's modules as Debian's libjs-vega has them")
if(DEFINED ENV{CLOSWORK_VEGA_DIR})
  set_property(CACHE CLOSWORK_VEGA_DIR PROPERTY VALUE "$ENV{CLOSWORK_VEGA_DIR}")
endif()
file(GLOB vega_files CONFIGURE_DEPENDS ${CLOSWORK_VEGA_DIR}/vega*.min.js)
if(NOT vega_files)
  message(WARNING "No Vega in ${CLOSWORK_VEGA_DIR}, so report.html will have tables but no charts. "
                  "Install the package libjs-vega, or set CLOSWORK_VEGA_DIR.")
endif()

set(web_folder ${PROJECT_SOURCE_DIR}/src/report/web)
set(web_source ${PROJECT_BINARY_DIR}/web_files.c)
file(GLOB web_files CONFIGURE_DEPENDS ${web_folder}/*/*.js ${web_folder}/*/*.css)
# This changes when a file comes or goes, which no time stamp shows.
file(CONFIGURE OUTPUT web_files.txt CONTENT "${web_files};${vega_files}")
add_custom_command(
  OUTPUT ${web_source}
  COMMAND ${CMAKE_COMMAND} -DWEB=${web_folder} -DVEGA=${CLOSWORK_VEGA_DIR} -DOUTPUT=${web_source}
          -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  DEPENDS ${web_files} ${vega_files} ${PROJECT_BINARY_DIR}/web_files.txt
          ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  COMMENT "Embedding the page's scripts"
  VERBATIM)
target_sources(libcloswork PRIVATE ${web_source})
