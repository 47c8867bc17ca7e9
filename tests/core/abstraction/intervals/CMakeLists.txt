find_package(absl CONFIG REQUIRED)

fettle_test(system_intervals_test
  SOURCES abstract_test.cc bounds_test.cc
  LIBRARIES absl::function_ref fettle_system_intervals)
