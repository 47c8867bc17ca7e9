find_package(PkgConfig REQUIRED)
pkg_check_modules(IPOPT REQUIRED IMPORTED_TARGET GLOBAL ipopt)

add_library(fettle_controls STATIC
  backup.cc
  basis.cc
  box_bounder.cc
  concave_program.cc
  constraints.cc
  control_set.cc
  control_space.cc
  controlled_row.cc
  domain.cc
  ellipsoid.cc
  function_list.cc
  incumbent.cc
  ipopt.cc
  newton.cc
  newton_step.cc
  pivots.cc
  relaxation.cc
  search.cc
  validate.cc
  vertices.cc)
target_link_libraries(fettle_controls PUBLIC fettle_base fettle_expression PRIVATE PkgConfig::IPOPT)
