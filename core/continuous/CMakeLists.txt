add_library(fettle_continuous_model STATIC
  capped_policy.cc
  check.cc
  compile.cc
  episode.cc
  filter.cc
  formula_reader.cc
  gauge_update.cc
  guided_episode.cc
  model.cc
  moments.cc
  outcome_chances.cc
  outcome_update.cc
  policy.cc
  posterior.cc
  simulate.cc
  state_function.cc)
target_link_libraries(fettle_continuous_model
  PUBLIC fettle_base fettle_expression fettle_gaussian fettle_rules
  PRIVATE absl::inlined_vector)

add_subdirectory(lattice)
add_subdirectory(mixture)

add_library(fettle_continuous STATIC capped_solve.cc solve.cc)
target_link_libraries(fettle_continuous PUBLIC fettle_continuous_model PRIVATE fettle_lattice fettle_mixture)
