#include "core/expression/affine.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/base/random.h"
#include "core/expression/parse.h"

namespace fettle {
namespace {

Expression Parsed(std::string_view text) { return ParseExpression(text, {{"x", "y"}}).value(); }

TEST(Affine, EnclosesEveryOperationOnBoxesOfAnySize) {
  Random random(0);
  for (const char* text :
       {"x * y - x", "x * x / (2 + y^2)", "sin(3 * x) * cos(x - y)", "exp(x) - log(y)", "1 / x",
        "sqrt(x + y)", "abs(x - 0.3) + tanh(2 * y)", "min(x, y^3) - max(-x, 0.2 * y)", "x^y",
        "x^(4 / 2) + y^-1", "x^1.5", "normal(x, y, 0.2 + y^2)", "-(x - y)^4"}) {
    const Expression expression = Parsed(text);
    for (int trial = 0; trial < 200; ++trial) {
      std::array<Interval, 2> box;
      for (Interval& side : box) {
        side.low = 4 * random.Uniform() - 2;
        side.high = side.low + (trial % 10 == 0 ? 0 : 3 * std::pow(random.Uniform(), 4));
      }
      const AffineForm form = EncloseAffine(expression, box);
      for (int sample = 0; sample < 20; ++sample) {
        std::array<double, 2> point;
        double plane = form.centre;
        for (int j = 0; j < 2; ++j) {
          const double t = std::clamp(3 * random.Uniform() - 1.5, -1.0, 1.0);
          point[j] = std::lerp(box[j].low, box[j].high, (t + 1) / 2);
          plane += form.rises[j] * t;
        }
        const double value = expression.Evaluate(point.data());
        if (!std::isfinite(value)) continue;
        ASSERT_TRUE(form.range.Contains(value)) << text << " at " << point[0] << ", " << point[1];
        ASSERT_LE(std::abs(value - plane), form.error) << text << " at " << point[0];
      }
    }
  }
}

TEST(Affine, TheErrorShrinksWithTheSquareOfTheBox) {
  const Expression expression = Parsed("x * sin(y) + exp(x / y)");
  const auto error = [&](double width) {
    return EncloseAffine(expression, std::array{Interval{1, 1 + width}, Interval{2, 2 + width}})
        .error;
  };
  EXPECT_NEAR(error(0.01) / error(0.001), 100, 3);
}

TEST(Affine, WidensOnlyTheEndsThatWereRounded) {
  const std::array box = {Interval{0, 1}, Interval{}};
  EXPECT_EQ(EncloseAffine(Parsed("0.5 * x + 0.5"), box).range, (Interval{0.5, 1}));
  // The doubles nearest to 0.9 and 0.1 sum to a little over 1.
  EXPECT_GT(EncloseAffine(Parsed("0.9 * x + 0.1"), box).range.high, 1);
}

}  // namespace
}  // namespace fettle
