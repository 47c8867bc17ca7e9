add_executable(asset_benchmark asset_benchmark.cc ../../end_to_end/raw_client.cc)
target_link_libraries(asset_benchmark
  PRIVATE fettle_assets fettle_client fettle_server fettle_test_support fmt::fmt)
add_dependencies(asset_benchmark fettled)
