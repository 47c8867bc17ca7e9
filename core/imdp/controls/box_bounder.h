// Upper bounds on an envelope over one box of a domain.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/imdp/controls/concave_program.h"
#include "core/imdp/controls/envelope.h"
#include "core/imdp/controls/incumbent.h"
#include "core/imdp/controls/relaxation.h"

namespace fettle::controls {

struct SearchOptions {
  double tolerance = 0;  // Between the value and the bound. Never less than rounding allows.
  // If set, the search only asks whether some value exceeds this, and stops when it knows.
  std::optional<double> limit;
  int max_boxes = 100'000;
  bool plain = false;        // Ipopt on every function, and none ruled out beforehand.
  Budget* budget = nullptr;  // Null: the search is never interrupted, and does without Ipopt.
};

// A box, with what is known of the envelope on it.
struct Cell {
  Box box;
  Coordinates point;  // Where the maximum seems to be.
  int leader;         // The function that sets the envelope there.
  int first;          // Functions before this one, or after `last`, have been ruled out.
  int last;
  double bound = kInfinity;
  Coordinates blame{};  // How much of the bound's slack is due to each variable's width.
};

// Keeps its working memory between uses, so each thread needs its own.
class BoxBounder {
 public:
  // All must outlive the calls that follow. Newton's method starts from `multipliers`, one for each
  // constraint, and leaves there those of the incumbent.
  void Reset(const Domain& domain, const Envelope& envelope, const SearchOptions& options,
             Incumbent& incumbent, std::span<double> multipliers);

  // Brings the cell up to date, and offers the incumbent the points that this turns up.
  void Tighten(Cell& cell);

  // A bound up to this needs no more work.
  double threshold() const {
    return options_->limit ? *options_->limit : incumbent_->value() + options_->tolerance;
  }

  // Bounds each function on the cells from which it was dropped. No cell's own bound covers these.
  double ruled_out() const { return ruled_out_; }

 private:
  // A point, and each function's value there.
  struct Witness {
    Coordinates point;
    std::vector<double> profile;
  };

  void ShrinkAlongSlopes(Cell& cell);
  double BoundGreatest(Cell& cell);
  double BoundLeast(Cell& cell);

  struct Peak {
    double bound;
    int leader;  // The function that sets the envelope at the maximum, or -1 if none was tried.
  };

  // Bounds one function. Starts from `point`, and leaves there the maximum of its relaxation.
  Peak Maximise(const double* function, const Box& box, Coordinates& point, Coordinates& blame);
  void Settle(const Coordinates& start);

  const Domain* domain_ = nullptr;
  const Envelope* envelope_ = nullptr;
  const SearchOptions* options_ = nullptr;
  Incumbent* incumbent_ = nullptr;
  double ruled_out_ = 0;
  std::span<double> best_multipliers_;
  std::vector<double> multipliers_;
  ConcaveProgram program_;
  Relaxation relaxation_;
  std::vector<double> relaxed_;
  std::vector<double> blend_;
  std::vector<char> bounded_;
  Witness falling_;
  Witness rising_;
};

}  // namespace fettle::controls
