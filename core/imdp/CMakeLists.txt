add_subdirectory(controls)

add_library(fettle_imdp STATIC
  certify/attractor.cc
  certify/by_components.cc
  certify/certifier.cc
  certify/classify.cc
  certify/collapsed_backup.cc
  certify/components.cc
  certify/cycles.cc
  certify/qualitative.cc
  certify/self_loop.cc
  compile_row.cc
  compile_states.cc
  compile_table.cc
  iteration/accelerator.cc
  iteration/chain.cc
  iteration/elimination.cc
  iteration/krylov.cc
  iteration/region.cc
  iteration/task.cc
  iteration/value_iteration.cc
  model.cc
  model_backup.cc
  nature.cc
  objective.cc
  pivot_sums.cc
  policy.cc
  rows.cc
  simulate.cc
  solve.cc)
target_link_libraries(fettle_imdp
  PUBLIC fettle_base fettle_controls
  PRIVATE absl::inlined_vector fettle_expression hwy::hwy)
