add_library(fettle_rules STATIC rules.cc)
target_link_libraries(fettle_rules PUBLIC fettle_base)
