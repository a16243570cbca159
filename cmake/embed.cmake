# Writes the table of report/web_files.h. Usage: cmake -DWEB=DIR -DVEGA=DIR -DOUTPUT=FILE -P embed.cmake
cmake_minimum_required(VERSION 3.18)

set(arrays "")
set(table "")

function(embed name text)
  if(text MATCHES "</[sS]([cC][rR][iI][pP][tT]|[tT][yY][lL][eE])|<!--")
    message(FATAL_ERROR "${name} contains '${CMAKE_MATCH_0}', which would end its element")
  endif()
  string(MAKE_C_IDENTIFIER "file_${name}" array)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
  set(arrays "${arrays}static const unsigned char ${array}[] = {\n${bytes}0 };\n" PARENT_SCOPE)
  set(table "${table}    { \"${name}\", (const char *)${array} },\n" PARENT_SCOPE)
endfunction()

function(read_script path variable)
  file(READ ${path} text)
  string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# Debian ships Vega's modules without the bundle. These are the ones that the charts need, each after
# those that it requires.
set(modules util canvas time format loader dataflow scale scenegraph statistics expression selections
    event-selector functions runtime parser view transforms view-transforms encode)

function(link_modules variable)
  set(linked "const vega = (() => {\nconst modules = {};\n")
  foreach(module ${modules})
    set(path ${VEGA}/vega-${module}.min.js)
    if(NOT EXISTS ${path})
      string(REGEX REPLACE "s(.min.js)$" "\\1" path ${path}) # the file of "selections" lacks its s
    endif()
    if(NOT EXISTS ${path})
      message(WARNING "${VEGA} lacks vega-${module}.min.js, so report.html will have no charts")
      return()
    endif()
    read_script(${path} text)
    string(APPEND linked "((exports, module, require) => {\n${text}\n"
                         "})(modules['vega-${module}'] = {}, {}, name => modules[name]);\n")
  endforeach()
  string(APPEND linked [[
for (const name of ['vega-transforms', 'vega-view-transforms', 'vega-encode']) {
  Object.assign(modules['vega-dataflow'].transforms, modules[name]);
}
return { View: modules['vega-view'].View, parse: modules['vega-parser'].parse, scale: modules['vega-scale'].scale };
})();
]])
  set(${variable} "${linked}" PARENT_SCOPE)
endfunction()

set(vega "")
if(EXISTS ${VEGA}/vega.min.js)
  read_script(${VEGA}/vega.min.js vega)
elseif(EXISTS ${VEGA}/vega-view.min.js)
  link_modules(vega)
endif()
if(NOT vega STREQUAL "")
  # Its licence asks that the notice go with every copy.
  set(notice "Vega: copyright UW Interactive Data Lab, under the BSD 3-Clause licence.")
  foreach(path ${VEGA}/../../doc/libjs-vega/copyright ${VEGA}/../LICENSE)
    if(EXISTS ${path})
      file(READ ${path} notice)
      string(REPLACE "*/" "* /" notice "${notice}")
    endif()
  endforeach()
  embed(vega/vega.js "/*\n${notice}\n*/\n${vega}")
endif()

file(GLOB names RELATIVE ${WEB} ${WEB}/*/*.js ${WEB}/*/*.css)
foreach(name ${names})
  file(READ ${WEB}/${name} text)
  embed(${name} "${text}")
endforeach()

file(WRITE ${OUTPUT} "#include \"report/web_files.h\"\n\n${arrays}\n"
                     "const struct web_file web_files[] = {\n${table}    { 0 },\n};\n")
