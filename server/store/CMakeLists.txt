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
  PRIVATE absl::strings SQLite::SQLite3 ${CMAKE_DL_LIBS})
target_include_directories(fettle_store SYSTEM PRIVATE ${PostgreSQL_INCLUDE_DIRS})
target_link_libraries(fettle_server PUBLIC fettle_store)
