add_test(NAME PythonSdk.WorksFromItsWheel
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_tests_properties(PythonSdk.WorksFromItsWheel PROPERTIES TIMEOUT 600)
