#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/errors.h"
#include "server/formats/interval/header_counts.h"
#include "server/formats/interval/prism_siblings.h"
#include "server/formats/interval/readers.h"
#include "server/formats/yaml_tree.h"

namespace fettle::server {
namespace {

struct Header {
  int states = 0;
  int choices = 0;
  int transitions = 0;
  bool chain = false;
};

absl::StatusOr<Header> ReadHeader(TextReader& reader) {
  Header header;
  if (reader.NextLine() && reader.ReadIndex(header.states) && reader.ReadIndex(header.choices)) {
    header.chain = reader.AtLineEnd();
    if (header.chain) header.transitions = header.choices;
    if (header.chain || (reader.ReadIndex(header.transitions) && reader.AtLineEnd())) {
      if (header.states == 0) return reader.Error("the header declares no states");
      // Not even as successors could so many states occur.
      if (header.states - 1 <= 2 * std::int64_t{header.transitions}) return header;
      return reader.Error(fmt::format("the header declares {} states, but only {} transitions",
                                      header.states, header.transitions));
    }
  }
  return reader.Expected("a header 'STATES CHOICES TRANSITIONS', each under 2^31");
}

absl::Status ReadTransition(TextReader& reader, const Header& header, TableBuilder& builder) {
  int state = 0;
  int choice = 0;
  int successor = 0;
  double lower = 0;
  double upper = 0;
  const bool read = reader.ReadIndex(state) && (header.chain || reader.ReadIndex(choice)) &&
                    reader.ReadIndex(successor) && reader.ReadInterval(lower, upper);
  const std::string_view action = reader.ReadWord();
  if (!read || !reader.AtLineEnd()) {
    return reader.Expected(header.chain
                               ? "'STATE SUCCESSOR [LOWER,UPPER]', as the header is a chain's"
                               : "'STATE CHOICE SUCCESSOR [LOWER,UPPER]' and perhaps an action");
  }
  if (const int greater = std::max(state, successor); greater >= header.states) {
    return OutOfRange(reader, "state", greater, header.states);
  }
  if (builder.transition_count() == header.transitions) {
    return reader.Error(
        fmt::format("the header declares {} transitions, but there are more", header.transitions));
  }
  builder.Select(state, choice, action);
  builder.Add(successor, lower, upper, reader.line());
  return absl::OkStatus();
}

// Reward files name a choice by its number, so the numbers must be positions.
absl::Status CheckChoiceNumbers(const v1::File& file, TableBuilder& builder) {
  int state = -1;
  int due = 0;
  for (const TableBuilder::Choice& choice : builder.Sorted()) {
    if (std::exchange(state, choice.state) != choice.state) due = 0;
    if (choice.number != due) {
      return LineError(
          file.name(), builder.LineOf(choice),
          fmt::format("state {} has a choice {} but no choice {}", state, choice.number, due));
    }
    ++due;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TableDraft> ReadPrism(const v1::FileSet& files) {
  constexpr std::size_t kLeastBytesPerLine = 6;
  const v1::File& file = files.files(0);
  TextReader reader(file.name(), file.content(), "#");
  FETTLE_ASSIGN_OR_RETURN(const Header header, ReadHeader(reader));
  TableBuilder builder(
      std::min<std::size_t>(header.transitions, reader.bytes_left() / kLeastBytesPerLine));
  while (reader.NextLine()) FETTLE_RETURN_IF_ERROR(ReadTransition(reader, header, builder));
  FETTLE_RETURN_IF_ERROR(
      CheckCount(reader, "transitions", header.transitions, builder.transition_count()));
  FETTLE_RETURN_IF_ERROR(CheckChoiceNumbers(file, builder));
  if (!header.chain) {
    FETTLE_RETURN_IF_ERROR(CheckCount(reader, "choices", header.choices, builder.Sorted().size()));
  }

  TableDraft draft = std::move(builder).Finish(header.states);
  draft.table.set_chain(header.chain);
  FETTLE_RETURN_IF_ERROR(ReadPrismSiblings(files, header.choices, draft.table));
  return draft;
}

}  // namespace fettle::server
