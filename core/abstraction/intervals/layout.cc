#include "core/abstraction/intervals/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/abstraction/intervals/control_axes.h"
#include "core/abstraction/intervals/linear_row.h"
#include "core/base/errors.h"
#include "core/base/random.h"

namespace fettle::abstraction {
namespace {

constexpr int kMaxActions = 100'000;
constexpr int kMaxCellsAlong = 10'000'000;
// In a whole table. More would pass the 2 GB that one model may have as a message.
constexpr double kMaxNumbers = 2e8;
// Pieces that nobody asked for stop here, where the table still reads back from YAML.
constexpr double kWantedNumbers = 3.6e7;
constexpr double kPiecesPerSpread = 4;
constexpr int kSampledRows = 64;

bool IsContinuous(const SystemModel::Control& control) {
  return control.values.empty() && control.range.width() > 0;
}

double NumbersPerTransition(int slope_count) { return 3 + 2 * slope_count; }

// By position among `items`; 0 where none is given.
template <typename Item>
absl::StatusOr<std::vector<int>> ReadCounts(const std::string& field, std::string_view kind,
                                            const std::map<std::string, int>& given,
                                            const std::vector<Item>& items, int most) {
  std::vector<std::string> names(items.size());
  std::ranges::transform(items, names.begin(), &Item::name);
  std::vector<int> counts(items.size());
  for (const auto& [name, count] : given) {
    const absl::StatusOr<int> position = FindName(kind, name, names);
    if (!position.ok()) return WithinField(field, position.status());
    if (count < 1 || count > most) {
      return FieldError(fmt::format("{}.{}", field, name),
                        fmt::format("must be from 1 to {}", most));
    }
    counts[*position] = count;
  }
  return counts;
}

class PieceChooser {
 public:
  PieceChooser(const SystemModel& model, const Layout& layout, std::vector<int> asked)
      : model_(model),
        layout_(layout),
        effects_(MeasureControls(model, layout.grid)),
        maker_(model, layout.grid, no_numbers_, false),
        asked_(std::move(asked)),
        counts_(asked_) {
    for (int k = 0; k < model.control_count(); ++k) {
      const SystemModel::Control& control = model.controls[k];
      const double wanted =
          std::max(kPiecesPerSpread * effects_[k].spreads, effects_[k].costs ? 8.0 : 1.0);
      if (asked_[k] == 0) counts_[k] = static_cast<int>(std::ceil(std::min(wanted, 256.0)));
      if (!IsContinuous(control)) counts_[k] = std::max<int>(1, control.values.size());
    }
    while (Actions() > kMaxActions ||
           Transitions() * NumbersPerTransition(layout.slope_count) > kWantedNumbers) {
      if (!Coarsen()) break;
    }
  }

  double Actions() const {
    double actions = 0;
    for (const Cuts& family : Families()) actions += Combinations(family);
    return actions;
  }

  // An estimate, from a sample of the rows.
  double Transitions() const {
    const Grid& grid = layout_.grid;
    Random random(0);
    double sum = 0;
    for (const Cuts& family : Families()) {
      for (int row = 0; row < kSampledRows; ++row) {
        const CellPosition position = grid.PositionOf(random.Below(grid.cell_count()));
        if (grid.PlaceOf(position) != Place::kOpen) continue;
        Piece piece;
        for (const auto& cut : family) piece.push_back(cut[random.Below(cut.size())]);
        sum += Combinations(family) * maker_.EstimateSize(grid.BoxOf(position), piece);
      }
    }
    return sum / kSampledRows * grid.cell_count();
  }

  std::vector<Piece> Pieces() const {
    std::vector<Piece> all;
    for (const Cuts& family : Families()) {
      std::vector<Piece> pieces(1);
      for (const std::vector<Interval>& cut : family) {
        for (const Piece& start : std::exchange(pieces, {})) {
          for (const Interval side : cut) pieces.emplace_back(start).push_back(side);
        }
      }
      all.insert(all.end(), pieces.begin(), pieces.end());
    }
    return all;
  }

 private:
  using Cuts = std::vector<std::vector<Interval>>;  // By control. Each combination is an action.

  static double Combinations(const Cuts& cuts) {
    double count = 1;
    for (const auto& cut : cuts) count *= cut.size();
    return count;
  }

  // The remainder over a wide piece would ruin the guarantee, so its corners are actions too.
  std::vector<Cuts> Families() const {
    Cuts pieces;
    Cuts corners;
    bool wide = false;
    for (int k = 0; k < model_.control_count(); ++k) {
      pieces.push_back(CutControl(model_.controls[k], counts_[k]));
      corners.push_back(EndsOf(pieces.back()));
      wide |=
          IsContinuous(model_.controls[k]) && kPiecesPerSpread * effects_[k].spreads > counts_[k];
    }
    return wide ? std::vector{pieces, corners} : std::vector<Cuts>(1, pieces);
  }

  // Widens the narrowest pieces that may be widened.
  bool Coarsen() {
    int narrowest = -1;
    const auto width = [&](int k) { return effects_[k].cells / counts_[k]; };
    for (int k = 0; k < model_.control_count(); ++k) {
      if (asked_[k] > 0 || counts_[k] == 1 || !IsContinuous(model_.controls[k])) continue;
      if (narrowest < 0 || width(k) < width(narrowest)) narrowest = k;
    }
    if (narrowest >= 0) counts_[narrowest] -= 1 + counts_[narrowest] / 10;
    return narrowest >= 0;
  }

  const SystemModel& model_;
  const Layout& layout_;
  const std::vector<ControlEffect> effects_;
  const StateNumbers no_numbers_{};
  const RowMaker maker_;
  const std::vector<int> asked_;
  std::vector<int> counts_;
};

}  // namespace

double Layout::Bytes(double transitions) const {
  constexpr double kBytesPerNumber = 3 * sizeof(double);
  constexpr double kBytesPerState = 500;
  const double bytes_per_row = slope_count > 0 ? 300 : 80;
  return transitions * NumbersPerTransition(slope_count) * kBytesPerNumber +
         grid.cell_count() * (kBytesPerState + bytes_per_row * pieces.size());
}

absl::Status Layout::CheckSize(double transitions, std::size_t memory_bytes) const {
  const double most = kMaxNumbers / NumbersPerTransition(slope_count);
  if (Bytes(transitions) <= memory_bytes && transitions <= most) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format(
      "the abstraction has about {:.2g} transitions and needs {:.0f} MB, which is past the limit "
      "of {}; ask for fewer cells{}",
      transitions, std::ceil(Bytes(transitions) / 1e6),
      Bytes(transitions) > memory_bytes ? fmt::format("{:g} MB", memory_bytes / 1e6)
                                        : fmt::format("{:.2g} transitions", most),
      slope_count > 0 ? " or pieces" : ""));
}

absl::StatusOr<Layout> ChooseLayout(const SystemModel& model, const AbstractOptions& options) {
  FETTLE_ASSIGN_OR_RETURN(
      const std::vector<int> cells,
      ReadCounts("cells", "variable", options.cells, model.variables, kMaxCellsAlong));
  FETTLE_ASSIGN_OR_RETURN(std::vector<int> pieces, ReadCounts("pieces", "control", options.pieces,
                                                              model.controls, kMaxActions));
  for (int k = 0; k < model.control_count(); ++k) {
    if (pieces[k] == 0 || model.controls[k].values.empty()) continue;
    return FieldError("pieces." + model.controls[k].name, "a listed control has no pieces");
  }
  CellCounts counts = FirstCounts(model);
  for (int i = 0; i < model.size(); ++i) counts[i] = cells[i] > 0 ? cells[i] : counts[i];
  if (const double count = CountCells(model, counts); count > kMaxCells) {
    return FieldError("cells",
                      fmt::format("{:g} in all are past the limit of {:g}", count, kMaxCells));
  }

  Layout layout = {Grid(model, counts),
                   std::ranges::any_of(model.controls, IsContinuous) ? model.control_count() : 0};
  const PieceChooser chooser(model, layout, std::move(pieces));
  if (chooser.Actions() > kMaxActions) {
    return FieldError("pieces", fmt::format("the controls make {:g} actions, past the limit of {}",
                                            chooser.Actions(), kMaxActions));
  }
  layout.pieces = chooser.Pieces();
  FETTLE_RETURN_IF_ERROR(layout.CheckSize(chooser.Transitions(), options.limits.memory_bytes));
  return layout;
}

}  // namespace fettle::abstraction
