find_package(pugixml CONFIG REQUIRED)

target_sources(fettle_server PRIVATE
  discrete_files.cc
  graph_writer.cc
  pomdp_entries.cc
  pomdp_parser.cc
  pomdp_reader.cc
  pomdp_writer.cc
  pomdpx_function.cc
  pomdpx_parser.cc
  pomdpx_reader.cc
  source.cc
  table_rows.cc
  vector_writers.cc)
target_link_libraries(fettle_server PRIVATE fettle_discrete pugixml::pugixml)
