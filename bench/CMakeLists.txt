add_executable(drive drive.c)
target_link_libraries(drive PRIVATE test_support)
