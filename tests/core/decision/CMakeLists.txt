fettle_test(decision_test
  SOURCES compare_test.cc forecast_test.cc
  LIBRARIES fettle_decision fettle_discrete_solver fettle_example_specs)
