#include "server/formats/yaml_tree.h"

#include <fmt/format.h>
#include <yaml.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <new>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/base/errors.h"

namespace fettle::server {
namespace {

using Node = YamlTree::Node;

constexpr std::size_t kBytesPerValue = 16;

std::string_view View(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

std::size_t LineAt(std::string_view text, std::size_t offset) {
  return 1 + std::ranges::count(text.substr(0, offset), '\n');
}

// What is most likely wrong, where the parser's own words would not tell a user.
std::string Hint(const yaml_parser_t& parser, std::string_view text) {
  const yaml_char_t* next = parser.buffer.pointer;
  if (next < parser.buffer.last && *next == '\t') return "; use spaces, not tabs";
  if (next < parser.buffer.last && *next == '`') return "; remove the backticks";
  const std::size_t no_break_space = text.find("\u00a0");
  if (no_break_space == std::string_view::npos) return "";
  return fmt::format("; line {} has a no-break space, which is no space to YAML",
                     LineAt(text, no_break_space));
}

absl::Status SyntaxError(std::string_view file, std::string_view text,
                         const yaml_parser_t& parser) {
  if (parser.error == YAML_READER_ERROR) {
    return LineError(file, LineAt(text, parser.problem_offset),
                     fmt::format("{}; save the file as UTF-8 text", parser.problem));
  }
  std::string cause = fmt::format("not valid YAML: {}", parser.problem);
  if (parser.context != nullptr) {
    cause += fmt::format(" ({} from line {})", parser.context, parser.context_mark.line + 1);
  }
  return LineError(file, parser.problem_mark.line + 1, cause + Hint(parser, text));
}

std::string TooManyValues(std::size_t limit) {
  return fmt::format("the file is past the limit of {} values", limit);
}

// What can be refused at a glance, and would take long to parse.
absl::Status Screen(std::string_view file, std::string_view text, std::size_t max_values) {
  // libyaml compares each such directive with all the others.
  if (const std::size_t place = text.find("\n%TAG"); place != std::string_view::npos) {
    return LineError(file, LineAt(text, place + 1), "'%TAG' means nothing in a model file");
  }
  if (text.size() <= max_values) return absl::OkStatus();
  std::size_t marks = 0;  // Each comes after a value.
  for (std::size_t place = 0; place < text.size(); ++place) {
    marks += text[place] == ',' || text[place] == ':' ? 1 : 0;
    if (marks > max_values) return LineError(file, LineAt(text, place), TooManyValues(max_values));
  }
  return absl::OkStatus();
}

bool StartsWithKey(std::string_view path, std::string_view key) {
  return path.starts_with(key) &&
         (path.size() == key.size() || path[key.size()] == '.' || path[key.size()] == '[');
}

}  // namespace

absl::Status LineError(std::string_view file, std::size_t line, std::string_view cause) {
  return absl::InvalidArgumentError(fmt::format("{}, line {}: {}", file, line, cause));
}

// Takes libyaml's events in turn. Finished nodes wait on a stack until their parent closes, so that
// each node's children lie side by side.
class YamlTree::Builder {
 public:
  Builder(std::string_view file, std::size_t max_values) : file_(file), max_values_(max_values) {}

  absl::Status Take(const yaml_event_t& event) {
    line_ = event.start_mark.line + 1;
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        return AddScalar(event);
      case YAML_ALIAS_EVENT:
        return AddAlias(View(event.data.alias.anchor));
      case YAML_SEQUENCE_START_EVENT: {
        const auto& start = event.data.sequence_start;
        return Open(Node::Kind::kList, start.style == YAML_FLOW_SEQUENCE_STYLE, start.anchor,
                    start.tag);
      }
      case YAML_MAPPING_START_EVENT: {
        const auto& start = event.data.mapping_start;
        return Open(Node::Kind::kMap, start.style == YAML_FLOW_MAPPING_STYLE, start.anchor,
                    start.tag);
      }
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        return Close();
      case YAML_DOCUMENT_END_EVENT:
        return EndDocument();
      default:
        return absl::OkStatus();
    }
  }

  absl::StatusOr<YamlTree> Finish() {
    if (waiting_.empty()) return LineError(file_, 1, "the file is empty");
    tree_.root_ = waiting_.front();
    return std::move(tree_);
  }

 private:
  struct Parent {
    Node node;
    bool flow;
    std::string anchor;
    std::size_t first_child;
    std::size_t bytes_before;
  };
  struct Anchor {
    Node node;
    std::size_t bytes;  // With every alias inside it written out.
  };

  absl::Status Refuse(std::string_view cause) const { return LineError(file_, line_, cause); }

  absl::Status CountValue(const yaml_char_t* tag) {
    bytes_ += kBytesPerValue;
    if (++values_ > max_values_) return Refuse(TooManyValues(max_values_));
    if (tag != nullptr && !View(tag).starts_with("tag:yaml.org,2002:")) {
      return Refuse(fmt::format("the tag '{}' means nothing in a model file", View(tag)));
    }
    return absl::OkStatus();
  }

  void Add(const Node& node, std::string_view anchor, std::size_t bytes_before) {
    waiting_.push_back(node);
    if (!anchor.empty()) anchors_[std::string(anchor)] = {node, bytes_ - bytes_before};
  }

  absl::Status AddScalar(const yaml_event_t& event) {
    const auto& scalar = event.data.scalar;
    const std::size_t bytes_before = bytes_;
    FETTLE_RETURN_IF_ERROR(CountValue(scalar.tag));
    const Node node{.plain = scalar.style == YAML_PLAIN_SCALAR_STYLE,
                    .in_flow = !parents_.empty() && parents_.back().flow,
                    .line = line_,
                    .begin = static_cast<std::uint32_t>(tree_.text_.size()),
                    .size = static_cast<std::uint32_t>(scalar.length)};
    tree_.text_.append(reinterpret_cast<const char*>(scalar.value), scalar.length);
    bytes_ += scalar.length;
    Add(node, View(scalar.anchor), bytes_before);
    return absl::OkStatus();
  }

  absl::Status AddAlias(std::string_view name) {
    const auto found = anchors_.find(std::string(name));
    if (found == anchors_.end()) {
      return Refuse(fmt::format("no anchor '&{}' is complete before this alias", name));
    }
    bytes_ += found->second.bytes;
    alias_bytes_ += found->second.bytes;
    if (alias_bytes_ > kMaxYamlAliasBytes) {
      return Refuse(
          fmt::format("aliases expand past the limit of {} MB", kMaxYamlAliasBytes / 1'000'000));
    }
    waiting_.push_back(found->second.node);
    return absl::OkStatus();
  }

  absl::Status Open(Node::Kind kind, bool flow, const yaml_char_t* anchor, const yaml_char_t* tag) {
    if (parents_.size() == kMaxYamlDepth) {
      return Refuse(fmt::format("nesting is past the limit of {} levels", kMaxYamlDepth));
    }
    parents_.push_back({.node = {.kind = kind, .line = line_},
                        .flow = flow,
                        .anchor = std::string(View(anchor)),
                        .first_child = waiting_.size(),
                        .bytes_before = bytes_});
    return CountValue(tag);
  }

  absl::Status Close() {
    Parent parent = std::move(parents_.back());
    parents_.pop_back();
    if (parent.node.kind == Node::Kind::kMap) FETTLE_RETURN_IF_ERROR(FinishMap(parent.first_child));
    parent.node.begin = tree_.nodes_.size();
    parent.node.size = waiting_.size() - parent.first_child;
    tree_.nodes_.insert(tree_.nodes_.end(), waiting_.begin() + parent.first_child, waiting_.end());
    waiting_.resize(parent.first_child);
    Add(parent.node, parent.anchor, parent.bytes_before);
    return absl::OkStatus();
  }

  // Checks the keys of the map whose entries wait from `first` on, and resolves its merge key.
  absl::Status FinishMap(std::size_t first) {
    auto merge_key = waiting_.end();
    for (auto key = waiting_.begin() + first; key != waiting_.end(); key += 2) {
      if (key->kind != Node::Kind::kScalar) {
        return LineError(file_, key->line, "a key must be a name, not a list or a map");
      }
      if (!key->plain || tree_.Text(*key) != "<<") continue;
      if (merge_key != waiting_.end()) {
        return LineError(file_, key->line, "'<<' is given twice; write '<<: [*a, *b]'");
      }
      merge_key = key;
    }
    if (merge_key == waiting_.end()) return absl::OkStatus();
    const Node source = merge_key[1];
    waiting_.erase(merge_key, merge_key + 2);
    return Merge(source.kind == Node::Kind::kList ? tree_.Children(source) : std::span(&source, 1),
                 first);
  }

  // Adds the entries of `maps` whose keys the waiting map does not have yet.
  absl::Status Merge(std::span<const Node> maps, std::size_t first) {
    std::unordered_set<std::string_view> keys;
    for (std::size_t i = first; i < waiting_.size(); i += 2) keys.insert(tree_.Text(waiting_[i]));
    for (const Node& map : maps) {
      if (map.kind != Node::Kind::kMap) return LineError(file_, map.line, "'<<' merges only maps");
      const std::span<const Node> entries = tree_.Children(map);
      for (std::size_t i = 0; i < entries.size(); i += 2) {
        if (!keys.insert(tree_.Text(entries[i])).second) continue;
        waiting_.insert(waiting_.end(), {entries[i], entries[i + 1]});
      }
    }
    return absl::OkStatus();
  }

  // A stray `---` makes an empty document, which is harmless.
  absl::Status EndDocument() {
    const Node& root = waiting_.back();
    if (root.kind == Node::Kind::kScalar && root.size == 0) {
      waiting_.pop_back();
    } else if (waiting_.size() > 1) {
      return LineError(file_, root.line, "a second document starts here; a file holds one model");
    }
    return absl::OkStatus();
  }

  std::string_view file_;
  std::size_t max_values_;
  YamlTree tree_;
  std::vector<Node> waiting_;
  std::vector<Parent> parents_;
  std::unordered_map<std::string, Anchor> anchors_;
  std::uint32_t line_ = 1;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
  std::size_t alias_bytes_ = 0;
};

absl::StatusOr<YamlTree> YamlTree::Parse(std::string_view file, std::string_view text) {
  const std::size_t max_values = std::max(kMaxYamlValues, text.size() / kYamlBytesPerValue);
  FETTLE_RETURN_IF_ERROR(Screen(file, text, max_values));
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> parser_guard(
      &parser, yaml_parser_delete);
  yaml_parser_set_input_string(
      &parser, reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data()),
      text.size());

  Builder builder(file, max_values);
  while (true) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) {
      if (parser.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
      return SyntaxError(file, text, parser);
    }
    const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> event_guard(
        &event, yaml_event_delete);
    if (event.type == YAML_STREAM_END_EVENT) return builder.Finish();
    FETTLE_RETURN_IF_ERROR(builder.Take(event));
  }
}

std::size_t YamlTree::LineOf(std::string_view path) const {
  const Node* node = &root_;
  std::size_t line = root_.line;
  while (!path.empty() && node->kind != Node::Kind::kScalar) {
    const std::span<const Node> children = Children(*node);
    if (node->kind == Node::Kind::kList) {
      std::size_t index = children.size();
      if (path.front() == '[') std::from_chars(path.data() + 1, path.data() + path.size(), index);
      if (index >= children.size()) break;
      node = &children[index];
      line = node->line;
      path.remove_prefix(path.find(']') + 1);
    } else {
      // A name may hold dots of its own, so the longest key that fits is the one meant.
      const Node* key = nullptr;
      for (std::size_t i = 0; i < children.size(); i += 2) {
        if (!StartsWithKey(path, Text(children[i]))) continue;
        if (key == nullptr || children[i].size > key->size) key = &children[i];
      }
      if (key == nullptr) break;
      node = key + 1;
      line = key->line;
      path.remove_prefix(key->size);
    }
    if (path.starts_with('.')) path.remove_prefix(1);
  }
  return line;
}

}  // namespace fettle::server
