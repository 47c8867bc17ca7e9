add_library(fettle_pomdp STATIC alpha_set.cc engine.cc lookahead.cc point_model.cc sparse_rows.cc walk.cc)
target_link_libraries(fettle_pomdp PUBLIC fettle_base)
