fettle_test(rules_test
  SOURCES continuous_test.cc discrete_test.cc
  LIBRARIES fettle_discrete_solver fettle_example_specs)
