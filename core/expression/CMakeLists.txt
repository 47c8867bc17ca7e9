add_library(fettle_expression STATIC expression.cc finiteness.cc interval.cc parse.cc)
target_link_libraries(fettle_expression PUBLIC fettle_base PRIVATE absl::strings)
