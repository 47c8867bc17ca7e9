target_sources(fettle_server PRIVATE tracker.cc)

add_subdirectory(discrete)
