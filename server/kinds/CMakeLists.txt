target_sources(fettle_server PRIVATE
  continuous_tracker.cc happening.cc interval_state.cc rule_messages.cc state_tracker.cc
  system_state.cc tracker.cc)
target_link_libraries(fettle_server PRIVATE fettle_saved)

add_subdirectory(discrete)
add_subdirectory(saved)
