target_sources(fettle_server PRIVATE discrete_belief.cc discrete_spec.cc)
