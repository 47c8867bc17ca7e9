fettle_test(limits_test
  SOURCES finite_test.cc limits_test.cc ../end_to_end/raw_client.cc
  LIBRARIES fettle_client fettle_test_support absl::strings)
target_compile_definitions(limits_test PRIVATE FETTLE_PROTO_DIR="${PROJECT_SOURCE_DIR}/proto")
add_dependencies(limits_test fettled)
