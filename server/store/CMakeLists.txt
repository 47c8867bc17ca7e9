find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)

add_library(fettle_store STATIC
  asset_tables.cc
  backup.cc
  connection.cc
  content.cc
  database.cc
  format.cc
  pool.cc
  postgres.cc
  schema.cc
  sqlite.cc
  topics.cc
  writer.cc)
target_link_libraries(fettle_store
  PUBLIC fettle_base
  PRIVATE absl::strings PostgreSQL::PostgreSQL SQLite::SQLite3)
target_link_libraries(fettle_server PUBLIC fettle_store)
