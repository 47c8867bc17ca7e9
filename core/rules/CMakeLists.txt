add_library(fettle_rules STATIC cap.cc compile.cc price_search.cc rules.cc schedule.cc)
target_link_libraries(fettle_rules PUBLIC fettle_base PRIVATE fettle_expression)
