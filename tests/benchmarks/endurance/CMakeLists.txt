add_executable(endurance_benchmark activities.cc endurance_benchmark.cc)
target_link_libraries(endurance_benchmark PRIVATE fettle_client fettle_test_support fmt::fmt)
# It mostly sleeps.
target_compile_options(endurance_benchmark PRIVATE -O0)
add_dependencies(endurance_benchmark fettle fettled)
