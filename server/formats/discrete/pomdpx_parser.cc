#include "server/formats/discrete/pomdpx_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "core/discrete/chances.h"
#include "core/discrete/compile.h"
#include "core/discrete/name_index.h"

namespace fettle::server {
namespace {

using Form = PomdpxEntry::Form;
using Node = pugi::xml_node;
using Role = PomdpxVariable::Role;
using Words = std::vector<std::string>;

constexpr std::size_t kMaxPomdpxVariables = 200;
constexpr double kMaxPomdpxValues = 2'000'000;  // Of all the variables together.
constexpr double kMaxParentSettings = 1e18;

// A comment may split an element's text.
Words WordsOf(Node element) {
  std::string text;
  for (const Node part : element.children()) text.append(part.value()).push_back(' ');
  return absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
}

class Parser {
 public:
  explicit Parser(Source& source) : source_(source) {}

  absl::StatusOr<PomdpxFile> Run() && {
    const std::string_view text = source_.text();
    FETTLE_RETURN_IF_ERROR(source_.Charge(0, "its XML", 8.0 * static_cast<double>(text.size())));
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size());
    if (parsed.encoding == pugi::encoding_utf16_le || parsed.encoding == pugi::encoding_utf16_be) {
      bytes_per_character_ = 2;
    }
    if (!parsed) {
      return source_.Error(parsed.offset * bytes_per_character_,
                           fmt::format("this is not whole XML: {}", parsed.description()));
    }
    const Node root = document.child("pomdpx");
    if (!root) return Error(document.document_element(), "expected <pomdpx>");
    FETTLE_RETURN_IF_ERROR(ExpectChildren(
        root,
        {"Discount", "Variable", "InitialStateBelief", "StateTransitionFunction", "RewardFunction"},
        {"Description", "ObsFunction"}));
    const Words discount = WordsOf(root.child("Discount"));
    file_.discount_place = PlaceOf(root.child("Discount"));
    const std::optional<double> number =
        discount.size() == 1 ? AsNumber(discount[0]) : std::nullopt;
    if (!number) return Error(root.child("Discount"), "expected one number");
    file_.discount = *number;

    FETTLE_RETURN_IF_ERROR(ReadVariables(root.child("Variable")));
    FETTLE_RETURN_IF_ERROR(ReadNetwork(root, "InitialStateBelief", Role::kBefore, file_.start));
    FETTLE_RETURN_IF_ERROR(ReadNetwork(root, "StateTransitionFunction", Role::kAfter, file_.moves));
    FETTLE_RETURN_IF_ERROR(ReadNetwork(root, "ObsFunction", Role::kObservation, file_.shows));
    FETTLE_RETURN_IF_ERROR(ReadRewards(root.child("RewardFunction")));
    return std::move(file_);
  }

 private:
  std::uint32_t PlaceOf(Node node) const {
    return static_cast<std::uint32_t>(node.offset_debug() * bytes_per_character_);
  }
  absl::Status Error(Node node, std::string_view cause) const {
    return source_.Error(PlaceOf(node), cause);
  }
  absl::Status At(Node node, const absl::Status& status) const {
    return source_.At(PlaceOf(node), status);
  }
  int SizeOf(int variable) const { return values_[variable].size(); }

  // Refuses an element that is not known, since skipping a misspelt one would change the model.
  absl::Status ExpectChildren(Node parent, const Words& required, const Words& optional = {},
                              const Words& repeated = {}) const {
    for (const std::string& name : required) {
      if (parent.child(name.c_str())) continue;
      return Error(parent, fmt::format("<{}> lacks a <{}>", parent.name(), name));
    }
    for (const Node child : parent.children()) {
      const auto among = [&](const Words& names) {
        return std::ranges::find(names, child.name()) != names.end();
      };
      if (child.type() != pugi::node_element || among(repeated)) continue;
      if (!among(required) && !among(optional)) {
        Words known = required;
        known.insert(known.end(), optional.begin(), optional.end());
        known.insert(known.end(), repeated.begin(), repeated.end());
        return Error(child, UnknownName("element", child.name(), known));
      }
      if (parent.child(child.name()) == child) continue;
      return Error(child, fmt::format("<{}> is given twice", child.name()));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Words> ReadValues(Node node, char prefix) {
    FETTLE_RETURN_IF_ERROR(ExpectChildren(node, {}, {"ValueEnum", "NumValues"}));
    Words values = WordsOf(node.child("ValueEnum"));
    const Words number = WordsOf(node.child("NumValues"));
    const double count = number.size() == 1 && values.empty() ? AsNumber(number[0]).value_or(0)
                                                              : static_cast<double>(values.size());
    FETTLE_RETURN_IF_ERROR(
        source_.Charge(PlaceOf(node), fmt::format("{:.0f} values", count), count * kBytesPerName));
    if (count < 1 || count != std::floor(count)) {
      return Error(node, "expected <ValueEnum> with names, or <NumValues> with a count from 1");
    }
    value_count_ += count;
    if (value_count_ > kMaxPomdpxValues) {
      return Error(node, fmt::format("the variables are past the limit of {} values in all",
                                     kMaxPomdpxValues));
    }
    while (static_cast<double>(values.size()) < count) {
      values.push_back(prefix + std::to_string(values.size()));
    }
    FETTLE_RETURN_IF_ERROR(At(node, ValidateNames("value", values)));
    FETTLE_RETURN_IF_ERROR(At(node, NameIndex("value", values).Validate()));
    return values;
  }

  absl::Status CheckRoomFor(Node variable) const {
    if (names_.size() + reward_names_.size() < kMaxPomdpxVariables) return absl::OkStatus();
    return Error(variable, fmt::format("the limit is {} variables", kMaxPomdpxVariables));
  }

  absl::Status Declare(Node node, const char* attribute, Role role, char prefix) {
    const std::string name = node.attribute(attribute).value();
    if (name.empty()) return Error(node, fmt::format("<{}> lacks '{}'", node.name(), attribute));
    FETTLE_RETURN_IF_ERROR(CheckRoomFor(node));
    const std::string_view observed = node.attribute("fullyObs").as_string("false");
    if (observed != "true" && observed != "false") {
      return Error(node, fmt::format("fullyObs is 'true' or 'false', not '{:.60}'", observed));
    }
    FETTLE_ASSIGN_OR_RETURN(Words values, ReadValues(node, prefix));
    file_.variables.push_back({name, role, observed == "true", std::move(values)});
    names_.push_back(name);
    return absl::OkStatus();
  }

  absl::Status ReadVariables(Node list) {
    file_.variables_place = PlaceOf(list);
    FETTLE_RETURN_IF_ERROR(ExpectChildren(list, {"StateVar", "ActionVar", "RewardVar"}, {},
                                          {"StateVar", "ActionVar", "ObsVar", "RewardVar"}));
    for (const Node node : list.children("StateVar")) {
      FETTLE_RETURN_IF_ERROR(Declare(node, "vnamePrev", Role::kBefore, 's'));
      FETTLE_RETURN_IF_ERROR(Declare(node, "vnameCurr", Role::kAfter, 's'));
    }
    for (const Node node : list.children("ActionVar")) {
      FETTLE_RETURN_IF_ERROR(Declare(node, "vname", Role::kAction, 'a'));
    }
    for (const Node node : list.children("ObsVar")) {
      FETTLE_RETURN_IF_ERROR(Declare(node, "vname", Role::kObservation, 'o'));
    }
    for (const Node node : list.children("RewardVar")) {
      FETTLE_RETURN_IF_ERROR(CheckRoomFor(node));
      reward_names_.emplace_back(node.attribute("vname").value());
    }
    for (const PomdpxVariable& variable : file_.variables) {
      values_.emplace_back("value", variable.values);
    }
    FETTLE_RETURN_IF_ERROR(At(list, ValidateNames("variable", names_)));
    return At(list, NameIndex("variable", names_).Validate());
  }

  // `role` is that of the variables whose chances are being given; none in a reward.
  absl::StatusOr<int> FindVariable(Node node, const std::string& name,
                                   std::optional<Role> role) const {
    absl::StatusOr<int> found = FindName("variable", name, names_);
    FETTLE_RETURN_IF_ERROR(At(node, found.status()));
    const Role own = file_.variables[*found].role;
    // At the start a state variable goes by either of its names.
    if (role == Role::kBefore && own == Role::kAfter) return *found - 1;
    const bool allowed = !role || own == role ||
                         (role != Role::kBefore && (own == Role::kAction || own + 1 == *role));
    if (allowed) return found;
    return Error(node,
                 fmt::format("'{}' cannot be used in <{}>", name, node.parent().parent().name()));
  }

  absl::Status ReadNetwork(Node root, const char* element, Role role,
                           std::vector<PomdpxFunction>& ordered) {
    const Node list = root.child(element);
    FETTLE_RETURN_IF_ERROR(ExpectChildren(list, {}, {}, {"CondProb"}));
    std::vector<PomdpxFunction> functions;
    std::vector<bool> waiting(names_.size());
    for (const Node node : list.children("CondProb")) {
      const Node var = node.child("Var");
      FETTLE_RETURN_IF_ERROR(ExpectChildren(node, {"Var", "Parent", "Parameter"}));
      const Words name = WordsOf(var);
      if (name.size() != 1) return Error(var, "expected the name of one variable");
      PomdpxFunction& function = functions.emplace_back();
      FETTLE_ASSIGN_OR_RETURN(function.variable, FindVariable(var, name[0], role));
      if (file_.variables[function.variable].role != role || waiting[function.variable]) {
        return Error(var,
                     fmt::format("<{}> takes no further <CondProb> for '{}'", element, name[0]));
      }
      waiting[function.variable] = true;
      function.columns = SizeOf(function.variable);
      FETTLE_RETURN_IF_ERROR(ReadFunction(node, role, function));
    }
    for (int variable = 0; variable < names_.size(); ++variable) {
      if (file_.variables[variable].role != role || waiting[variable]) continue;
      return Error(list ? list : root,
                   fmt::format("<{}> lacks a <CondProb> for '{}'", element, names_[variable]));
    }
    while (!functions.empty()) {
      const auto ready = std::ranges::find_if(functions, [&](const PomdpxFunction& function) {
        return std::ranges::none_of(function.parents, [&](int parent) { return waiting[parent]; });
      });
      if (ready == functions.end()) return Error(list, "a variable is among its own ancestors");
      waiting[ready->variable] = false;
      ordered.push_back(std::move(*ready));
      functions.erase(ready);
    }
    return absl::OkStatus();
  }

  absl::Status ReadRewards(Node list) {
    FETTLE_RETURN_IF_ERROR(ExpectChildren(list, {}, {}, {"Func"}));
    std::vector<bool> given(reward_names_.size());
    for (const Node node : list.children("Func")) {
      FETTLE_RETURN_IF_ERROR(ExpectChildren(node, {"Var", "Parent", "Parameter"}));
      const std::string name = fmt::to_string(fmt::join(WordsOf(node.child("Var")), " "));
      const absl::StatusOr<int> reward = FindName("reward variable", name, reward_names_);
      FETTLE_RETURN_IF_ERROR(At(node, reward.status()));
      if (given[*reward]) return Error(node, fmt::format("'{}' has a <Func> already", name));
      given[*reward] = true;
      FETTLE_RETURN_IF_ERROR(ReadFunction(node, std::nullopt, file_.rewards.emplace_back()));
    }
    if (file_.rewards.size() == reward_names_.size()) return absl::OkStatus();
    return Error(list, "each <RewardVar> needs a <Func>");
  }

  absl::Status ReadFunction(Node node, std::optional<Role> role, PomdpxFunction& function) {
    function.place = PlaceOf(node);
    const Node parents = node.child("Parent");
    for (const std::string& name : WordsOf(parents)) {
      if (name == "null") continue;
      FETTLE_ASSIGN_OR_RETURN(const int parent, FindVariable(parents, name, role));
      if (std::ranges::count(function.parents, parent) > 0) {
        return Error(parents, fmt::format("'{}' is listed twice", name));
      }
      function.parents.push_back(parent);
      function.rows.Add(parent, SizeOf(parent));
    }
    if (function.rows.combinations() > kMaxParentSettings) {
      return Error(parents, "the parents have more settings than any memory can hold");
    }
    const Node parameter = node.child("Parameter");
    const std::string_view type = parameter.attribute("type").as_string("TBL");
    if (type != "TBL") {
      return Error(parameter, fmt::format("type '{:.60}' is not supported; use 'TBL'", type));
    }
    FETTLE_RETURN_IF_ERROR(ExpectChildren(parameter, {}, {}, {"Entry"}));
    for (const Node entry : parameter.children("Entry")) {
      FETTLE_RETURN_IF_ERROR(ReadEntry(entry, role.has_value(), function));
    }
    return absl::OkStatus();
  }

  absl::Status ReadEntry(Node node, bool chances, PomdpxFunction& function) {
    const char* const table = chances ? "ProbTable" : "ValueTable";
    FETTLE_RETURN_IF_ERROR(ExpectChildren(node, {"Instance", table}));
    const Node instance = node.child("Instance");
    const Words words = WordsOf(instance);
    std::vector<int> variables = function.parents;
    if (chances) variables.push_back(function.variable);
    if (words.size() != variables.size()) {
      return Error(instance,
                   fmt::format("expected {} values, one for each parent{}, not {}",
                               variables.size(), chances ? " and the variable" : "", words.size()));
    }
    PomdpxEntry entry = {.place = PlaceOf(node), .form = Form::kFill};
    Digits named;
    Setting setting(names_.size());
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (words[i] == "*") continue;
      const int variable = variables[i];
      const bool listed = words[i] == "-";
      if (i == function.parents.size()) {
        entry.form = listed ? Form::kRow : Form::kColumn;
      } else {
        (listed ? entry.listed : named).Add(variable, SizeOf(variable));
      }
      if (listed) continue;
      const absl::StatusOr<int> value = values_[variable].Find(words[i]);
      FETTLE_RETURN_IF_ERROR(At(instance, WithinField(names_[variable], value.status())));
      setting[variable] = *value;
    }
    const int column = entry.form == Form::kColumn ? setting[function.variable] : 0;
    FETTLE_RETURN_IF_ERROR(At(node.child(table), ReadNumbers(WordsOf(node.child(table)), chances,
                                                             function.columns, column, entry)));
    function.Add(named, setting, std::move(entry));
    return absl::OkStatus();
  }

  static absl::Status ReadNumbers(const Words& words, bool chances, int columns, int column,
                                  PomdpxEntry& entry) {
    const auto is = [&](const char* keyword) {
      return chances && words.size() == 1 && absl::EqualsIgnoreCase(words[0], keyword);
    };
    if (is("uniform")) {
      entry = {.place = entry.place,
               .form = entry.form == Form::kColumn ? Form::kColumn : Form::kFill,
               .starts = {0, 1},
               .cells = {{column, entry.place, 1.0 / columns}}};
      return absl::OkStatus();
    }
    if (is("identity")) {
      const bool square = entry.form == Form::kRow && entry.listed.combinations() == columns;
      entry.form = Form::kIdentity;
      return square ? absl::OkStatus()
                    : absl::InvalidArgumentError(
                          "'identity' needs '-' for the variable and for a parent of its size");
    }
    const int width = entry.form == Form::kRow ? columns : 1;
    const double count = entry.listed.combinations() * width;
    if (static_cast<double>(words.size()) != count) {
      return absl::InvalidArgumentError(fmt::format(
          "the <Instance> takes {:.0f} numbers, but there are {}", count, words.size()));
    }
    for (int i = 0; i < words.size(); ++i) {
      const std::optional<double> number = AsNumber(words[i]);
      if (!number) {
        return absl::InvalidArgumentError(fmt::format("expected a number, not '{:.60}'", words[i]));
      }
      FETTLE_RETURN_IF_ERROR(chances ? ValidateChance(*number) : ValidateAmount(*number));
      if (*number != 0 || entry.form == Form::kColumn) {
        entry.cells.push_back({column + i % width, entry.place, *number, RoundingOf(words[i])});
      }
      if ((i + 1) % width == 0) entry.starts.push_back(static_cast<int>(entry.cells.size()));
    }
    return absl::OkStatus();
  }

  Source& source_;
  int bytes_per_character_ = 1;
  double value_count_ = 0;
  PomdpxFile file_;
  Words names_;  // These two are by variable.
  std::vector<NameIndex> values_;
  Words reward_names_;
};

}  // namespace

absl::StatusOr<PomdpxFile> ParsePomdpx(Source& source) { return Parser(source).Run(); }

}  // namespace fettle::server
