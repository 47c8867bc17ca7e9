fettle_test(discrete_solver_test
  SOURCES mixture_test.cc models.cc solve_test.cc
  LIBRARIES fettle_discrete_solver fettle_pomdp)
