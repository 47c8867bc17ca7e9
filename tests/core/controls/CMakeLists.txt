add_library(fettle_controls_test_support STATIC oracle.cc random_rows.cc)
target_link_libraries(fettle_controls_test_support PUBLIC fettle_controls)
target_compile_options(fettle_controls_test_support PRIVATE -O1)

fettle_test(controls_test
  SOURCES backup_test.cc calculus_test.cc compile_test.cc
  LIBRARIES fettle_controls_test_support)
