add_library(fettle_discrete_solver STATIC
  alpha_policy.cc
  belief_graph.cc
  blend.cc
  first_bounds.cc
  graph_pruning.cc
  guidance.cc
  informed_bound.cc
  listed_transition.cc
  mixture_search.cc
  node_tables.cc
  optimist.cc
  outcomes.cc
  packing.cc
  packing_kernels.cc
  parted_model.cc
  partition.cc
  race.cc
  refiner.cc
  ruled_policy.cc
  ruled_solve.cc
  solve.cc)
target_link_libraries(fettle_discrete_solver
  PUBLIC fettle_discrete
  PRIVATE fettle_pomdp absl::flat_hash_map absl::hash hwy::hwy)
