fettle_test(records_test
  SOURCES forms_test.cc reader_test.cc ${PROJECT_SOURCE_DIR}/server/formats/csv_writer.cc
  LIBRARIES fettle_records)
