fettle_test(end_to_end_test
  SOURCES api_test.cc command_line_test.cc daemon_test.cc system_test.cc
  LIBRARIES fettle_client fettle_test_support)
add_dependencies(end_to_end_test fettle fettled)
