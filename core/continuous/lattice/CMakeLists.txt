add_library(fettle_lattice STATIC
  axis.cc
  diagonal_matrix.cc
  discretise.cc
  grid.cc
  lattice.cc
  lattice_method.cc
  lattice_policy.cc
  lattice_sensors.cc
  lattice_transition.cc
  length_scales.cc
  reduction.cc
  spacing.cc)
target_link_libraries(fettle_lattice PUBLIC fettle_continuous_model fettle_discrete fettle_pomdp absl::inlined_vector)
