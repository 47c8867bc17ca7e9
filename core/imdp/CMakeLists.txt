add_subdirectory(controls)

add_library(fettle_imdp STATIC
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
  solve.cc
  undiscounted/attractor.cc
  undiscounted/certifier.cc
  undiscounted/classify.cc
  undiscounted/collapsed_backup.cc
  undiscounted/components.cc
  undiscounted/cycles.cc
  undiscounted/qualitative.cc
  undiscounted/undiscounted.cc)
target_link_libraries(fettle_imdp
  PUBLIC fettle_base fettle_controls
  PRIVATE absl::inlined_vector fettle_expression hwy::hwy)
