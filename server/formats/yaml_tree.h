// YAML or JSON text as a compact tree that remembers its lines. Scalars stay text: what they mean
// depends on the field that they fill.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace fettle::server {

inline constexpr std::size_t kMaxYamlDepth = 32;
// A larger file may have one value for every `kYamlBytesPerValue` of its text.
inline constexpr std::size_t kMaxYamlValues = 10'000'000;
inline constexpr std::size_t kYamlBytesPerValue = 4;
// What aliases may add to a file, counting each value as its text and 16 bytes.
inline constexpr std::size_t kMaxYamlAliasBytes = 16'000'000;

// INVALID_ARGUMENT with the message "`file`, line `line`: `cause`".
absl::Status LineError(std::string_view file, std::size_t line, std::string_view cause);

// Immutable. Aliases and merge keys are already resolved.
class YamlTree {
 public:
  struct Node {
    enum class Kind : std::uint8_t { kScalar, kList, kMap };

    Kind kind = Kind::kScalar;
    bool plain = false;    // A scalar without quotes.
    bool in_flow = false;  // Between {} or [], where a comma ends a plain scalar.
    std::uint32_t line = 1;
    std::uint32_t begin = 0;  // In the tree's text or in its nodes.
    std::uint32_t size = 0;
  };

  // Errors are `LineError`s in `file`.
  static absl::StatusOr<YamlTree> Parse(std::string_view file, std::string_view text);

  const Node& root() const { return root_; }

  std::string_view Text(const Node& scalar) const {
    return std::string_view(text_).substr(scalar.begin, scalar.size);
  }

  // A list's items, or a map's keys and values by turns. Keys are scalars.
  std::span<const Node> Children(const Node& parent) const {
    return std::span(nodes_).subspan(parent.begin, parent.size);
  }

  // The line of the field at a path such as `actions[1].next.loss`, or of the nearest field around
  // it that the file has.
  std::size_t LineOf(std::string_view path) const;

 private:
  class Builder;

  Node root_;
  std::vector<Node> nodes_;
  std::string text_;
};

}  // namespace fettle::server
