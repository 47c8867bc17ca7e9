#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "server/formats/interval/header_counts.h"
#include "server/formats/interval/readers.h"

namespace fettle::server {
namespace {

// The tool reads tokens, so a line may end anywhere. False at the end of the file.
bool FindToken(TextReader& reader) { return !reader.AtLineEnd() || reader.NextLine(); }

bool ReadIndex(TextReader& reader, int& index) {
  return FindToken(reader) && reader.ReadIndex(index);
}
bool ReadNumber(TextReader& reader, double& number) {
  return FindToken(reader) && reader.ReadNumber(number);
}

struct Header {
  int actions = 0;
  std::vector<char> terminal;  // By state.
};

absl::StatusOr<Header> ReadHeader(TextReader& reader) {
  Header header;
  int states = 0;
  int terminals = 0;
  if (!ReadIndex(reader, states) || !ReadIndex(reader, header.actions) ||
      !ReadIndex(reader, terminals)) {
    return reader.Expected(
        "bmdp-tool's header: the numbers of states, actions and terminal states");
  }
  if (states == 0) return reader.Error("the header declares no states");
  if (states > reader.bytes_left()) {
    return reader.Error(
        fmt::format("the header declares {} states, more than the file can hold", states));
  }
  header.terminal.resize(states);
  for (int state = 0; terminals > 0; --terminals) {
    if (!ReadIndex(reader, state)) return reader.Expected("a terminal state");
    if (state >= states) return OutOfRange(reader, "state", state, states);
    header.terminal[state] = true;
  }
  return header;
}

absl::Status ReadTransition(TextReader& reader, const Header& header, TableBuilder& builder) {
  int state = 0;
  int action = 0;
  int successor = 0;
  double lower = 0;
  double upper = 0;
  if (!ReadIndex(reader, state) || !ReadIndex(reader, action) || !ReadIndex(reader, successor) ||
      !ReadNumber(reader, lower) || !ReadNumber(reader, upper)) {
    return reader.Expected("'STATE ACTION SUCCESSOR LOWER UPPER'");
  }
  const int states = static_cast<int>(header.terminal.size());
  if (const int greater = std::max(state, successor); greater >= states) {
    return OutOfRange(reader, "state", greater, states);
  }
  if (action >= header.actions) return OutOfRange(reader, "action", action, header.actions);
  if (header.terminal[state]) return absl::OkStatus();
  // Its actions are global, so a choice's position in its state would not say which it is.
  builder.Select(state, action, std::to_string(action));
  builder.Add(successor, lower, upper, reader.line());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TableDraft> ReadBmdp(const v1::FileSet& files) {
  const v1::File& file = files.files(0);
  TextReader reader(file.name(), file.content(), "");
  FETTLE_ASSIGN_OR_RETURN(const Header header, ReadHeader(reader));
  constexpr std::size_t kUsualBytesPerLine = 24;
  TableBuilder builder(reader.bytes_left() / kUsualBytesPerLine);
  while (FindToken(reader)) FETTLE_RETURN_IF_ERROR(ReadTransition(reader, header, builder));

  // With no count of transitions, this is the only sign that the file has lost its end.
  std::vector<char> listed = header.terminal;
  for (const TableBuilder::Choice& choice : builder.Sorted()) listed[choice.state] = true;
  if (const auto missing = std::ranges::find(listed, false); missing != listed.end()) {
    return reader.Error(
        fmt::format("state {} has no transitions and is not terminal; the file may be cut short",
                    missing - listed.begin()));
  }

  TableDraft draft = std::move(builder).Finish(static_cast<int>(listed.size()));
  for (const char* label : {"goal", "reach"}) {
    v1::IntervalTable::States& states = (*draft.table.mutable_labels())[label];
    for (int state = 0; state < header.terminal.size(); ++state) {
      if (header.terminal[state]) states.add_states(state);
    }
  }
  return draft;
}

}  // namespace fettle::server
