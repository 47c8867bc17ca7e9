fettle_test(report_test
  SOURCES report_test.cc
  LIBRARIES fettle_server fettle_test_support)

# test_browser.py needs Chromium, so `.ci/run browser` runs it.
add_test(NAME Report.IsWrittenAsTheDocsSay
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
          test_pages.py test_tutorial.py)
set_tests_properties(Report.IsWrittenAsTheDocsSay PROPERTIES TIMEOUT 600)
