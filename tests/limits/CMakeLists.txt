fettle_test(limits_test
  SOURCES limits_test.cc ../end_to_end/raw_client.cc
  LIBRARIES fettle_client fettle_test_support absl::strings)
add_dependencies(limits_test fettled)
