#include "core/continuous/lattice/lattice_sensors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>

#include "core/continuous/outcome_chances.h"
#include "core/gaussian/normal.h"

namespace fettle {
namespace {

// In sd. The last bins that a reading reaches take its tails whole, so it need not be followed as
// far as a Gaussian whose tails are dropped.
constexpr double kReadingShortfall = 1;

constexpr float kNegligibleOutcome = 1e-6F;

// What a gauge shows at one node.
struct Signal {
  double reading = 0;
  double sd = 0;
  double bin_width = 0;
};

class SensorBuilder {
 public:
  SensorBuilder(const Reduction& reduction, const Grid& grid, const Inspection& inspection,
                const std::vector<float>& alarm_chances, double reach, double bin_width,
                const std::vector<double>& chosen_edges)
      : reduction_(reduction),
        grid_(grid),
        inspection_(inspection),
        alarm_chances_(alarm_chances),
        reach_(reach),
        bin_width_(bin_width),
        axes_(reduction.AxesOf(SeenDirections(inspection))) {
    if (inspection.kind == Inspection::Kind::kReading) {
      edges_ = chosen_edges.empty() ? CutIntoBins() : chosen_edges;
    } else if (inspection.kind == Inspection::Kind::kGrades) {
      edges_.assign(inspection.grade_edges.begin() + 1, inspection.grade_edges.end() - 1);
    }
  }

  const std::vector<double>& edges() const { return edges_; }

  // Nodes are alike if they agree on the axes that the inspection sees. A gauge that sees several
  // axes still tells only one number, so there nodes with nearly the same signal are alike too.
  View Classify() const {
    const bool by_signal = std::popcount(axes_) > 1 && !inspection_.outcomes;
    const std::vector<double> marks = by_signal ? CutIntoBins(1.0 / 3) : std::vector<double>();
    using Key = std::tuple<int, int, float>;
    std::map<Key, int> classes;
    std::vector<const int*> places(grid_.nodes());
    auto latest = classes.end();
    for (int node = 0; node < grid_.nodes(); ++node) {
      Key key = {0, 0, alarm_chances_.empty() ? 0 : alarm_chances_[node]};
      if (by_signal) {
        const Signal signal = SignalAt(node);
        std::get<0>(key) = BinOf(marks, signal.reading);
        std::get<1>(key) =
            signal.sd > 0 ? static_cast<int>(std::lround(6 * std::log(signal.sd))) : 0;
      } else {
        std::get<0>(key) = Representative(node);
      }
      if (latest == classes.end() || latest->first != key) latest = classes.try_emplace(key).first;
      places[node] = &latest->second;
    }
    View view;
    for (auto& [key, number] : classes) number = view.classes++;
    for (const int* place : places) view.class_of.push_back(*place);
    view.in_order = std::ranges::is_sorted(view.class_of);
    return view;
  }

  ChanceRows ChancesByClass(const View& view) const {
    std::vector<int> members(view.classes);
    std::vector<int> counts(view.classes);
    std::vector<Signal> signals(view.classes);
    for (int node = 0; node < grid_.nodes(); ++node) {
      const int of = view.class_of[node];
      members[of] = node;
      if (inspection_.outcomes || (counts[of] > 0 && std::popcount(axes_) <= 1)) continue;
      const Signal signal = SignalAt(node);
      const double share = 1.0 / ++counts[of];
      signals[of].reading += share * (signal.reading - signals[of].reading);
      signals[of].sd += share * (signal.sd - signals[of].sd);
      signals[of].bin_width = signal.bin_width;
    }
    ChanceRows rows;
    std::vector<Entry> chances;
    for (int of = 0; of < view.classes; ++of) {
      chances.clear();
      if (inspection_.outcomes) {
        AddOutcomes(members[of], chances);
      } else {
        AddBins(signals[of], chances);
      }
      const float alarm = alarm_chances_.empty() ? 0 : alarm_chances_[members[of]];
      float total = 0;
      for (const Entry& entry : chances) total += entry.weight;
      for (const Entry& entry : chances) {
        if (alarm < 1) rows.Add(entry.index, entry.weight * (1 - alarm) / total);
      }
      if (alarm > 0) rows.Add(outcomes() - 1, alarm);
      rows.EndRow();
    }
    return rows;
  }

  int outcomes() const {
    const int ordinary =
        inspection_.outcomes ? inspection_.outcomes->count() : static_cast<int>(edges_.size()) + 1;
    return ordinary + (alarm_chances_.empty() ? 0 : 1);
  }

 private:
  // The node that agrees on the axes seen, and is first on all others.
  int Representative(int node) const {
    int first = 0;
    for (int axis = 0; axis < grid_.size(); ++axis) {
      if (Has(axes_, axis)) first += grid_.IndexAlong(axis, node) * grid_.stride(axis);
    }
    return first;
  }

  // A bin finer than the noise, or than the step from node to node, would tell little more.
  Signal SignalAt(int node) const {
    const CellValue reading = EvaluateCell(reduction_, grid_, inspection_.reads, axes_, node);
    const double sd = std::abs(inspection_.sd(reduction_.Lift(grid_.Point(node))));
    return {reading.value, sd, std::max(bin_width_ * sd, 0.7 * reading.change)};
  }

  std::vector<double> CutIntoBins(double fineness = 1) const {
    std::vector<Signal> signals;
    for (int node = 0; node < grid_.nodes(); ++node) {
      if (Representative(node) == node) signals.push_back(SignalAt(node));
    }
    std::ranges::sort(signals, {}, &Signal::reading);
    const double low = signals.front().reading - signals.front().sd;
    const double high = signals.back().reading + signals.back().sd;
    // Each edge passes at least one node or a whole width, so a reading that spans many orders of
    // magnitude still gets few bins.
    std::vector<double> edges = {low};
    for (auto near = signals.begin(); edges.back() < high;) {
      const double edge = edges.back();
      while (near != signals.end() && near->reading <= edge) ++near;
      const Signal& ahead = near == signals.end() ? signals.back() : *near;
      const double next = edge + fineness * ahead.bin_width;
      edges.push_back(next > edge ? std::max(next, ahead.reading - 4 * ahead.bin_width)
                                  : std::max(ahead.reading, std::nextafter(edge, high)));
    }
    return edges;
  }

  static int BinOf(const std::vector<double>& edges, double reading) {
    return static_cast<int>(std::ranges::upper_bound(edges, reading) - edges.begin());
  }

  void AddOutcomes(int node, std::vector<Entry>& chances) const {
    std::array<double, kMaxResults> all;
    inspection_.outcomes->Evaluate(reduction_.Lift(grid_.Point(node)), all);
    for (int outcome = 0; outcome < inspection_.outcomes->count(); ++outcome) {
      if (all[outcome] > kNegligibleOutcome)
        chances.push_back({outcome, static_cast<float>(all[outcome])});
    }
  }

  void AddBins(const Signal& signal, std::vector<Entry>& chances) const {
    double sd = signal.sd;
    double reach = reach_;
    if (inspection_.kind == Inspection::Kind::kReading) {
      // Cutting into bins adds a twelfth of a width squared to the noise, so take that off.
      sd = std::sqrt(sd * sd - std::pow(std::min(signal.bin_width, 1.5 * sd), 2) / 12);
      reach -= kReadingShortfall;
    } else {
      // A grade's edge may run through the cell, whose states then get different grades.
      sd = std::max(sd, 0.4 * signal.bin_width);
    }
    const int first = BinOf(edges_, signal.reading - reach * sd);
    const int last = BinOf(edges_, signal.reading + reach * sd);
    double below = 0;
    for (int bin = first; bin <= last; ++bin) {
      const double up_to = bin == last ? 1 : NormalCdf((edges_[bin] - signal.reading) / sd);
      if (up_to > below) chances.push_back({bin, static_cast<float>(up_to - below)});
      below = up_to;
    }
  }

  const Reduction& reduction_;
  const Grid& grid_;
  const Inspection& inspection_;
  const std::vector<float>& alarm_chances_;
  double reach_;
  double bin_width_;
  AxisSet axes_;
  std::vector<double> edges_;
};

// Whether states that share a class of `fine` always share one of `coarse`.
bool Refines(const View& fine, const View& coarse) {
  std::vector<int> images(fine.classes, -1);
  for (std::size_t state = 0; state < fine.class_of.size(); ++state) {
    int& image = images[fine.class_of[state]];
    if (image >= 0 && image != coarse.class_of[state]) return false;
    image = coarse.class_of[state];
  }
  return true;
}

}  // namespace

CellValue EvaluateCell(const Reduction& reduction, const Grid& grid, const StateFunction& function,
                       AxisSet axes, int node) {
  const Vector point = grid.Point(node);
  const auto at = [&](int axis, double cells) {
    const double width = grid.axis(axis).width(grid.IndexAlong(axis, node));
    return function(reduction.Lift(Moved(point, cells * width, kIdentity[axis])));
  };
  double squares = 0;
  for (int axis = 0; axis < grid.size(); ++axis) {
    if (Has(axes, axis)) squares += std::pow(at(axis, 0.5) - at(axis, -0.5), 2);
  }
  return {at(0, 0), std::sqrt(squares)};
}

void AddSensors(const Reduction& reduction, const Grid& grid,
                const std::vector<float>& alarm_chances, double reach, double bin_width,
                std::vector<std::vector<double>>& edges, PointPart& part) {
  std::vector<SensorBuilder> builders;
  std::vector<View> own_views;
  edges.resize(reduction.model().inspections.size());
  for (const Inspection& inspection : reduction.model().inspections) {
    builders.emplace_back(reduction, grid, inspection, alarm_chances, reach, bin_width,
                          edges[own_views.size()]);
    own_views.push_back(builders.back().Classify());
  }
  // The finest views go first, since a coarser one can borrow their sums.
  std::vector<int> order(builders.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int i) { return own_views[i].classes; });
  std::vector<View>& views = part.views;
  part.sensors.resize(builders.size());
  for (const int i : order) {
    Sensor& sensor = part.sensors[i];
    const auto serves = [&](const View& view) { return Refines(view, own_views[i]); };
    sensor.view = static_cast<int>(std::ranges::find_if(views, serves) - views.begin());
    if (sensor.view == views.size()) views.push_back(own_views[i]);
    sensor.by_class = builders[i].ChancesByClass(views[sensor.view]);
    sensor.by_outcome = sensor.by_class.Transposed<float>(builders[i].outcomes());
    edges[i] = builders[i].edges();
  }
}

}  // namespace fettle
