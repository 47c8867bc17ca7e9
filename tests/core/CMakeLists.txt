find_package(absl CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)

add_library(fettle_example_specs STATIC support/example_specs.cc)
target_link_libraries(fettle_example_specs PUBLIC fettle_continuous)
target_compile_options(fettle_example_specs PRIVATE -O0)

fettle_test(foundations_test
  SOURCES
    base/budget_test.cc
    base/errors_test.cc
    base/kernels_test.cc
    expression/expression_test.cc
    gaussian/gaussian_test.cc
    pomdp/engine_test.cc
  LIBRARIES fettle_expression fettle_gaussian fettle_pomdp hwy::hwy)

fettle_test(continuous_test
  SOURCES
    continuous/compile_test.cc
    continuous/filter_test.cc
    continuous/lattice_test.cc
    continuous/simulate_test.cc
    continuous/solve_test.cc
  LIBRARIES fettle_example_specs fettle_lattice)

fettle_test(mixture_test
  SOURCES
    continuous/mixture/fit_test.cc
    continuous/mixture/integrals_test.cc
    continuous/mixture/method_test.cc
  LIBRARIES fettle_example_specs fettle_lattice fettle_mixture)
add_subdirectory(abstraction)
add_subdirectory(abstraction/intervals)
add_subdirectory(controls)
add_subdirectory(decision)
add_subdirectory(discrete)
add_subdirectory(discrete/solver)
add_subdirectory(imdp)
add_subdirectory(rules)
add_subdirectory(fit)
add_subdirectory(plan)
