target_sources(fettle_server PRIVATE discrete_belief.cc discrete_kind.cc discrete_spec.cc
  discrete_tracker.cc)
target_link_libraries(fettle_server PRIVATE fettle_discrete_solver fettle_lattice)
