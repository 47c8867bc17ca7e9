fettle_test(end_to_end_test
  SOURCES access_test.cc api_test.cc command_line_test.cc daemon_test.cc monitoring_test.cc
          raw_client.cc system_test.cc
  LIBRARIES fettle_client fettle_test_support)
add_dependencies(end_to_end_test fettle fettled)
