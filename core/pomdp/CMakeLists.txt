add_library(fettle_pomdp STATIC
  alpha_set.cc
  column_table.cc
  controller.cc
  engine.cc
  first_plans.cc
  lookahead.cc
  point_model.cc
  prune.cc
  walk.cc)
target_link_libraries(fettle_pomdp PUBLIC fettle_base fettle_rules PRIVATE absl::flat_hash_set)
