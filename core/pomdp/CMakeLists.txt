add_library(fettle_pomdp STATIC alpha_set.cc engine.cc lookahead.cc point_model.cc walk.cc)
target_link_libraries(fettle_pomdp PUBLIC fettle_base)
