add_library(fettle_imdp_test_support STATIC brute_force.cc models.cc)
target_link_libraries(fettle_imdp_test_support PUBLIC fettle_imdp GTest::gmock)
target_compile_options(fettle_imdp_test_support PRIVATE -O1)

fettle_test(imdp_test
  SOURCES compile_test.cc controlled_test.cc nature_test.cc optimum_test.cc simulate_test.cc
          solve_test.cc
  LIBRARIES fettle_imdp_test_support)
