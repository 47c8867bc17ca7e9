add_library(fettle_fit_test_support STATIC simulated.cc)
target_link_libraries(fettle_fit_test_support PUBLIC fettle_fit)
target_compile_options(fettle_fit_test_support PRIVATE -O1)

fettle_test(fit_test SOURCES ratings_test.cc wear_test.cc LIBRARIES fettle_fit_test_support)
