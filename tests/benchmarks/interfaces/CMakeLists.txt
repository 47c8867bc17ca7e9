add_executable(sdk_probe sdk_probe.cc)
target_link_libraries(sdk_probe PRIVATE fettle_client)
# The time that it measures is the SDK's.
target_compile_options(sdk_probe PRIVATE -O0)
add_dependencies(sdk_probe fettle fettled)
