// Units of length, as headers and models name them.

#pragma once

#include <optional>
#include <string>

#include "server/formats/records/table.h"

namespace fettle::server {

// Nothing if it is no length.
std::optional<double> MillimetresIn(const std::string& unit);

// Its own, or else its last word, as in "Wall mm".
std::string UnitOf(const records::Header& header);

}  // namespace fettle::server
