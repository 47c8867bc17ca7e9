target_sources(fettle_server PRIVATE caller.cc roles.cc)
