add_library(fettle_records STATIC
  columns.cc dates.cc encoding.cc histories.cc layout.cc mixed_lives.cc numbers.cc renewals.cc
  restarts.cc splitter.cc table.cc times.cc unit_columns.cc value_column.cc words.cc)
target_link_libraries(fettle_records
  PUBLIC fettle_base
  PRIVATE absl::flat_hash_map absl::strings FastFloat::fast_float)
target_link_libraries(fettle_server PUBLIC fettle_records)
