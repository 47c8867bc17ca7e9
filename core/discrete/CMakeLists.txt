add_library(fettle_discrete STATIC
  belief_cache.cc
  chances.cc
  compile.cc
  compile_ratings.cc
  compile_table.cc
  filter.cc
  model.cc
  name_index.cc
  seen_start.cc
  simulate.cc)
target_link_libraries(fettle_discrete
  PUBLIC fettle_base fettle_rules absl::flat_hash_map
  PRIVATE fettle_expression)
