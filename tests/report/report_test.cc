#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <cmath>
#include <limits>

#include "core/base/random.h"
#include "server/jobs/solving.h"
#include "server/report/axis.h"
#include "server/report/page.h"
#include "server/report/sections.h"
#include "server/report/service.h"

namespace fettle::report {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

template <typename Message>
Message Parsed(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

TEST(Markup, TextAndAttributesStayText) {
  const Page page("</title><script>");
  page.body().Add("p").Set("title", "\"><img src=x>").Text("<b>&amp;\xe2\x80\xae\x01");
  EXPECT_THAT(page.Html(), HasSubstr("<title>&lt;/title&gt;&lt;script&gt;</title>"));
  EXPECT_THAT(page.Html(), HasSubstr("<p title=\"&quot;"));
  EXPECT_THAT(page.Html(), HasSubstr("&lt;b&gt;&amp;amp;  </p>"));
  EXPECT_THAT(page.Html(), Not(HasSubstr("<img")));
}

TEST(Markup, LongTextIsCutBetweenCharacters) {
  EXPECT_EQ(Shortened("aéé", 4), "aé…");
  EXPECT_EQ(Shortened("aéé", 5), "aéé");
}

TEST(Wording, NumbersKeepTheirWholeDigits) {
  EXPECT_EQ(Number(1234567.8), "1,234,568");
  EXPECT_EQ(Number(-0.012345), "−0.0123");
  EXPECT_EQ(Number(999.9), "1,000");
  EXPECT_EQ(Number(3.2e-9), "3.2e-9");
  EXPECT_EQ(Number(std::numeric_limits<double>::infinity()), "∞");
  EXPECT_EQ(Between(293.185, 293.262), "293.2 to 293.3");
}

TEST(Wording, OnlyWhatIsCertainReadsSo) {
  EXPECT_EQ(Percent(1), "100%");
  EXPECT_EQ(Percent(0.9996), "over 99.9%");
  EXPECT_EQ(Percent(0.996), "99.6%");
  EXPECT_EQ(Percent(1e-9), "under 0.0001%");
  EXPECT_EQ(Percent(0), "0%");
}

TEST(Wording, StepsAreToldInTheUnitThatSuitsThem) {
  EXPECT_EQ(Clock().Span(10), "10 steps");
  EXPECT_EQ(Clock(250 * 3'600).Span(40), "10,000 hours");
  EXPECT_EQ(Clock(90 * 86'400).Span(1), "90 days");
  EXPECT_EQ(Clock(90 * 86'400).Span(10), "2.5 years");
  EXPECT_EQ(Clock({"Megacycles", 0.005}).Span(3), "0.015 Megacycles");
  EXPECT_EQ(Clock(365.25 * 86'400).Span(1), "1 year");
}

// The number that a tick's label stands for.
double Read(std::string label) {
  const bool negative = label.starts_with("−");
  if (negative) label.erase(0, std::string("−").size());
  std::erase(label, ',');
  return (negative ? -1 : 1) * std::stod(label) * (label.ends_with('M') ? 1e6 : 1);
}

TEST(Axis, HoldsItsExtentAndLabelsEachTickWithItsValue) {
  Random random(1);
  for (int trial = 0; trial < 2'000; ++trial) {
    const double size = std::pow(10, 30 * random.Uniform() - 15);
    const double low = size * random.Normal();
    const double high = low + size * std::pow(10, 1 - 8 * random.Uniform());
    const auto ends = trial % 2 == 0 ? Axis::Ends::kRound : Axis::Ends::kExact;
    const Axis axis("x", {low, high}, Axis::Scale::kLinear, ends);
    ASSERT_GE(axis.ShareOf(low), -1e-6);
    ASSERT_LE(axis.ShareOf(high), 1 + 1e-6);
    ASSERT_GE(axis.Ticks().size(), 2);
    ASSERT_LE(axis.Ticks().size(), 10);
    for (const Axis::Tick& tick : axis.Ticks()) {
      ASSERT_NEAR(axis.ShareOf(Read(tick.label)), tick.share, 1e-6) << tick.label;
    }
  }
}

TEST(Axis, DrawsNothingAndOneNumberToo) {
  for (const auto scale : {Axis::Scale::kLinear, Axis::Scale::kLog}) {
    EXPECT_GE(Axis("x", {}, scale).Ticks().size(), 2);
    EXPECT_TRUE(std::isfinite(Axis("x", {10, 10}, scale).ShareOf(10)));
  }
}

TEST(Coordinate, ANewSpreadKeepsTheCorrelationAndTheOtherVariable) {
  Gaussian belief = {.size = 2, .covariance = {{{4, 3}, {3, 9}}}};
  Coordinate{DirectionOf(0), /*is_spread=*/true}.Set(6, belief);
  EXPECT_DOUBLE_EQ(belief.covariance[0][0], 36);
  EXPECT_DOUBLE_EQ(belief.covariance[0][1], 0.5 * 6 * 3);
  EXPECT_DOUBLE_EQ(belief.covariance[1][1], 9);
}

TEST(ConvergenceLog, KeepsBothEndsAndEveryScaleOfTimeBetween) {
  server::ConvergenceLog log;
  for (int i = 1; i <= 5'000; ++i) {
    v1::Policy::Milestone milestone;
    milestone.set_seconds(i * 1e-3);
    log.Add(milestone);
  }
  const auto& kept = log.milestones();
  ASSERT_EQ(kept.size(), server::ConvergenceLog::kMaxMilestones);
  EXPECT_EQ(kept.begin()->seconds(), 1e-3);
  EXPECT_EQ(kept.rbegin()->seconds(), 5);
  for (int i = 1; i < kept.size(); ++i) EXPECT_LE(kept[i].seconds(), 2 * kept[i - 1].seconds());
}

Findings OfAPolicy(const std::string& result) {
  return {.model = v1::StoredModel(), .policy = Parsed<v1::Policy>("result {" + result + "}")};
}

v1::ReportResult Written(const Findings& findings) {
  v1::ReportResult result;
  WritePage(findings, [](Element) {}, result);
  return result;
}

TEST(Summary, WarnsOfASolveThatIsNotToBeReliedOn) {
  EXPECT_THAT(
      Written(OfAPolicy("stop_reason: STOP_REASON_TIME_LIMIT warnings: 'Widen.'")).warnings(),
      ElementsAre(HasSubstr("Do not rely"), HasSubstr("time limit"), "Widen."));
}

TEST(Summary, DoesNotClaimASavingThatIsInDoubt) {
  Findings findings = OfAPolicy("");
  const auto against = [&](const std::string& extra_cost) {
    findings.comparison = Parsed<v1::CompareResult>(
        "strategies {kind: KIND_FIXED_AGE extra_cost {mean: -9}}"
        "strategies {kind: KIND_OWN_RULE extra_cost {" +
        extra_cost + "}}");
    return Written(findings).summary(0);
  };
  EXPECT_THAT(against("mean: 2 low: 1 high: 3"),
              HasSubstr("saves 2.00 (95% interval: 1.00 to 3.00)"));
  EXPECT_THAT(against("mean: 1 low: -1 high: 3"), HasSubstr("no clear gain"));
  EXPECT_THAT(against("mean: -2 low: -3 high: -1"), HasSubstr("costs more"));
}

TEST(Summary, DoesNotTakeNoSimulatedFailureForNoRisk) {
  Findings findings = OfAPolicy("");
  findings.forecast =
      Parsed<v1::Forecast>("rows {} rows {failed_by {high: 0.003}} next_failure {}");
  EXPECT_THAT(Summarise(findings).front().text, HasSubstr("is under 0.3%"));
}

TEST(Forecast, AnActionIsDatedByTheStartOfItsStep) {
  const auto moment = Parsed<v1::Forecast::Moment>("steps_ahead: 4 time {seconds: 259200}");
  const Clock days(86'400);
  EXPECT_EQ(Until(moment, days).span, "4 days");
  EXPECT_EQ(UntilAction(moment, days).date, "1970-01-04");
  EXPECT_EQ(UntilAction(moment, days).span, "3 days");
}

TEST(Page, APolicyThatWasStoredWithoutItsConvergenceStillReports) {
  v1::ReportResult result;
  EXPECT_THAT(WritePage(
                  OfAPolicy("value: 7.5"), [](Element) {}, result),
              HasSubstr("stored without the course of its solve"));
}

TEST(Page, SaysHowMuchOfALargeFleetItLeavesOut) {
  Findings findings;
  findings.plan =
      Parsed<v1::Plan>("asset_count: 100000 work_count: 31000 work {asset: 'assets/a'}");
  v1::ReportResult result;
  EXPECT_THAT(WritePage(findings, nullptr, result), HasSubstr("the first 1 of 31,000"));
  EXPECT_THAT(result.sections(), ElementsAre("summary", "fleet", "source"));
}

}  // namespace
}  // namespace fettle::report
