# Gives the staged packages what Debian asks for: compressed manual pages and a copyright file.
cmake_minimum_required(VERSION 3.19)

set(main ${CPACK_TEMPORARY_DIRECTORY}/main/usr/share)
file(GLOB pages ${main}/man/man1/*.1)
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)

set(licence ${main}/doc/closwork/LICENSE)
if(EXISTS ${CPACK_TEMPORARY_DIRECTORY}/mpi)
  configure_file(${licence} ${CPACK_TEMPORARY_DIRECTORY}/mpi/usr/share/doc/closwork-mpi/copyright
                 COPYONLY)
endif()
configure_file(${licence} ${main}/doc/closwork/copyright COPYONLY)
file(APPEND ${main}/doc/closwork/copyright "
If the program was built with the chart library Vega, it embeds that with its notices (BSD 3-Clause
and others), and copies both into each report.
")
