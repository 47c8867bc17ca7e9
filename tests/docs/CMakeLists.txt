add_test(NAME Manual.CommandsRunModelsLoadAndLinksLead
  COMMAND /usr/bin/python3 -B -m pytest --quiet -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(Manual.CommandsRunModelsLoadAndLinksLead PROPERTIES
  TIMEOUT 600
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
