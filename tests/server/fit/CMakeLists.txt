fettle_test(fit_job_test
  SOURCES fit_job_test.cc
  LIBRARIES fettle_fit_test_support fettle_proto fettle_test_support)
add_dependencies(fit_job_test fettle fettled)
