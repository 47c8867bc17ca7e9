add_library(fettle_expression STATIC
  affine.cc curvature.cc derivatives.cc expression.cc finiteness.cc form.cc identity.cc interval.cc
  parse.cc quadratic.cc typography.cc)
target_link_libraries(fettle_expression PUBLIC fettle_base absl::inlined_vector PRIVATE absl::strings)
