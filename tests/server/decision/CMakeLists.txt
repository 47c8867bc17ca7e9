fettle_test(decision_service_test
  SOURCES command_line_test.cc
  LIBRARIES fettle_client fettle_test_support)
add_dependencies(decision_service_test fettle fettled)
