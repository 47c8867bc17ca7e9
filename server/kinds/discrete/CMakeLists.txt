target_sources(fettle_server PRIVATE discrete_spec.cc)
