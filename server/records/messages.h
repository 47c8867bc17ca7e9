// Between the API's messages and the reader of records.

#pragma once

#include "fettle/v1/records.pb.h"
#include "server/formats/records/histories.h"

namespace fettle::server {

records::ReadOptions FromProto(const v1::ReadOptions& options);
records::HistoryOptions FromProto(const v1::HistoryColumns& columns);
v1::ReadSummary ToProto(const records::Summary& summary);

// About the most memory that reading the histories in a file of this size takes.
std::size_t BytesToRead(const v1::Records& records);

}  // namespace fettle::server
