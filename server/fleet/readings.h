// What a table's readings say in a model's terms.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/fleet/sheet.h"
#include "server/fleet/vocabulary.h"

namespace fettle::server {

// A name as part of an event's id.
std::string Slug(std::string_view name);

struct AddedReading {
  std::string name;      // Its part of the event's id.
  bool widened = false;  // Its sd allows for lying between steps.
};

// Puts one of a unit's entries in the report, and marks that failed if the reading shows it.
// `steps_off` is how far the entry's time lies from the report's step.
absl::StatusOr<AddedReading> AddReading(const Sheet& sheet, std::span<const records::Entry> entries,
                                        std::size_t index, const Vocabulary& vocabulary,
                                        double steps_off, v1::Report& report);

// For a unit of unknown age: a first belief that its first reading does not belie, if the model's
// own would be.
std::optional<v1::Belief> FirstBelief(const Sheet& sheet, int unit, const Vocabulary& vocabulary);

}  // namespace fettle::server
