#include "server/fit/rating_model.h"

#include <algorithm>
#include <vector>

namespace fettle::server {
namespace {

std::string Chance(const fit::Estimate& estimate) { return fmt::format("{:.7g}", estimate.value); }

std::string Bounds(const fit::Estimate& estimate) {
  return fmt::format("[{:.7g}, {:.7g}]", estimate.lower.value_or(estimate.value),
                     estimate.upper.value_or(estimate.value));
}

std::string Row(std::span<const fit::Estimate> row, std::span<const std::string> ratings,
                std::string (*write)(const fit::Estimate&)) {
  std::vector<std::string> cells;
  for (int i = 0; i < std::ssize(row); ++i) {
    if (row[i].value > 0) cells.push_back(fmt::format("{}: {}", Quoted(ratings[i]), write(row[i])));
  }
  return fmt::format("{{{}}}", fmt::join(cells, ", "));
}

void AddRows(const fit::EstimateTable& table, std::span<const std::string> ratings,
             ModelFile& file) {
  for (int i = 0; i < std::ssize(table); ++i) {
    const fit::Estimate& same = table[i][i];
    file.Line("        {}: {}{}", Quoted(ratings[i]), Row(table[i], ratings, Chance),
              same.fixed ? ""
                         : fmt::format("  # {:.3g} to {:.3g}{}", *same.lower, *same.upper,
                                       same.identified ? "" : "; not identified"));
  }
}

std::string List(std::span<const std::string> ratings) {
  std::vector<std::string> quoted(ratings.size());
  std::ranges::transform(ratings, quoted.begin(), Quoted);
  return fmt::format("[{}]", fmt::join(quoted, ", "));
}

ModelFile Begin(const ModelBrief& brief, std::string_view about, bool inspections) {
  ModelFile file;
  file.Line("# The ratings of {} in {}, fitted as a chain that only gets worse.",
            Quoted(brief.value_name), Quoted(brief.file_name));
  file.Line("# {} {:g}% confidence intervals.", about, 100 * brief.confidence);
  file.Heading(brief, inspections);
  return file;
}

}  // namespace

ModelFile WriteRatingPomdp(const fit::RatingFit& fit, std::span<const std::string> ratings,
                           int failed, const ModelBrief& brief) {
  ModelFile file = Begin(brief, "For the chance of each row's own rating, the comments give", true);
  file.Line("discrete_pomdp:");
  file.Discount(brief);
  file.Line("  idle: run");
  file.Line("  ratings:  # From the best to the worst.");
  for (const std::string& rating : ratings) file.Line("    - name: {}", Quoted(rating));
  file.Line("  initial: {}  # As the units' records begin.", Row(fit.starts[0], ratings, Chance));
  file.Line("  failure: {{when: {}, cost: failure_cost}}", List(ratings.subspan(failed)));
  file.Line("  actions:");
  file.Line("    - name: run");
  file.Line("      to:");
  AddRows(fit.moves, ratings, file);
  file.Line("    - name: replace");
  file.Line("      cost: renewal_cost");
  file.Line("      to:");
  file.Line("        {}: &new {}", Quoted(ratings.front()), Row(fit.starts[1], ratings, Chance));
  for (const std::string& rating : ratings.subspan(1))
    file.Line("        {}: *new", Quoted(rating));
  file.Line("  inspections:");
  file.Line("    - name: none");
  file.Line("    - name: inspect");
  file.Line("      cost: inspection_cost");
  file.Line("      results: {}", List(ratings));
  file.Line("      shows:  # What is reported of each true rating.");
  AddRows(fit.shows, ratings, file);
  return file;
}

ModelFile WriteRatingIntervals(const fit::RatingFit& fit, std::span<const std::string> ratings,
                               int failed, const ModelBrief& brief) {
  ModelFile file =
      Begin(brief, "The rating is taken as known at every step. The bounds are", false);
  file.Line("interval_mdp:");
  file.Discount(brief);
  file.Line("  states:  # From the best to the worst.");
  for (int i = 0; i < std::ssize(ratings); ++i) {
    file.Line("    - name: {}", Quoted(ratings[i]));
    if (i >= failed) file.Line("      cost: failure_cost\n      labels: [failed]");
    file.Line("      actions:");
    file.Line("        - name: run");
    file.Line("          to: {}", Row(fit.moves[i], ratings, Bounds));
    file.Line("        - name: replace");
    file.Line("          cost: renewal_cost");
    file.Line("          to: {}", i == 0 ? "&new " + Row(fit.starts[1], ratings, Bounds) : "*new");
  }
  return file;
}

}  // namespace fettle::server
