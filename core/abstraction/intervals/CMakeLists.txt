add_library(fettle_system_intervals STATIC
  abstract.cc
  axis_chances.cc
  control_axes.cc
  control_search.cc
  factored_nature.cc
  grid_backup.cc
  layout.cc
  linear_row.cc
  method.cc)
target_link_libraries(fettle_system_intervals
  PUBLIC fettle_imdp fettle_system_model
  PRIVATE absl::flat_hash_map absl::function_ref fettle_gaussian)
