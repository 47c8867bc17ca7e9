add_executable(sdk_probe sdk_probe.cc)
target_link_libraries(sdk_probe PRIVATE fettle_client)
add_dependencies(sdk_probe fettle fettled)
