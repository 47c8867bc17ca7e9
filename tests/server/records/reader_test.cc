#include <cmath>
#include <map>
#include <random>

#include "server/formats/csv_writer.h"
#include "tests/server/records/support.h"

namespace fettle::records {
namespace {

using fettle::testing::ValueOf;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// One unit's readings at the times 1, 2 and so on.
std::string Values(std::initializer_list<const char*> cells, char separator = '\t',
                   const ReadOptions& read = {}) {
  std::string file = fmt::format("unit{0}time{0}value\n", separator);
  int time = 0;
  for (const char* cell : cells) file += fmt::format("a{0}{1}{0}{2}\n", separator, ++time, cell);
  return Read(file, {.kind = ValueKind::kNumbers}, read);
}

std::string Dates(std::initializer_list<const char*> cells, const ReadOptions& read = {}) {
  std::string file = "unit\tdate\tvalue\n";
  for (const char* cell : cells) file += fmt::format("a\t{}\t1\n", cell);
  return Read(file, {}, read);
}

TEST(Table, FindsTheHeaderBelowNotesAndAboveUnits) {
  const Histories histories = ValueOf(HistoriesIn(
      "Wall survey;;\nExported;2024-03-01;\nSite;North;Line A\n\nTag;Age;Loss\n;(years);(mm)\n"
      "P-1;0;0,1\n;;\n# checked twice\nP-1;2;0,3\nTag;Age;Loss\nP-1;2;0,3\nP-1;;0,4\nP-1;3;n/a\n"
      "Total;7;1,1\nEnd of report\n"));
  EXPECT_EQ(Described(histories), "P-1: 0=0.1 2=0.3 3=-");
  EXPECT_EQ(histories.value_header.unit, "mm");
  EXPECT_EQ(histories.seconds_per_time, 365.25 * 86'400);
  EXPECT_EQ(histories.summary.header_line, 5);
  EXPECT_EQ(histories.summary.rows, 2);
  std::vector<std::string> skipped;
  for (const Summary::Skipped& rows : histories.summary.skipped) {
    skipped.push_back(fmt::format("{} {} from {}", rows.count, rows.reason, rows.lines[0]));
  }
  EXPECT_THAT(skipped,
              ElementsAre("1 blank from 8", "2 a note from 9", "1 the header again from 11",
                          "1 a total from 15", "1 no time from 13",
                          "1 the same as an earlier row from 12", "1 no reading from 14"));
}

TEST(Table, ReadsQuotesAndTheWaysOfSpaces) {
  EXPECT_EQ(Read("unit,time,value,note\n\"a,\"\"b\"\"\",1,2,\"two\nlines\"\n12\" pipe,1,3,\"\n"),
            "12\" pipe: 1=3; a,\"b\": 1=2");
  EXPECT_EQ(Read("unit,time,value\n=\"007\",1,2\n"), "007: 1=2");
  EXPECT_EQ(Read("# unit time (h) value\n a  1   2\n a 10 3\n"), "a: 1=2 10=3");
  EXPECT_EQ(Read("unit date value\na 1970-01-02 12:00 2\n"), "a: 1.5=2");
  EXPECT_EQ(Read("Asset name   Run hours   Wall loss\nPump A       1           2\n"),
            "Pump A: 1=2");
  EXPECT_EQ(Read("value unit time\n2 a 1\n a 2\n"), "a: 1=2 2=-");
  EXPECT_EQ(Read("| unit | time | value |\n|---|---|---|\n| a | 1 | 2 |\n"), "a: 1=2");
}

TEST(Table, ReportsRowsThatStrayQuotesHide) {
  const Histories histories = ValueOf(HistoriesIn("unit,time,value,by\na,1,2,\"\na,2,3,\"\n"));
  ASSERT_EQ(histories.summary.skipped.size(), 1);
  EXPECT_THAT(histories.summary.skipped[0].lines, ElementsAre(3));
}

TEST(Table, RefusesWithTheCauseAndTheLine) {
  EXPECT_THAT(Read("PK\x03\x04junk"), HasSubstr(".xlsx"));
  EXPECT_EQ(Read(" \n"), "f.csv: it is empty");
  EXPECT_THAT(Read("unit,time,value\n"), HasSubstr("no rows below the header on line 1"));
  EXPECT_THAT(Read("1,2,3\n1,3,4\n"), HasSubstr("--header-line"));
  EXPECT_THAT(Read("unit,time,value\na,1,2\na,2,3\na,3,4,5\n"),
              StartsWith("f.csv:4: the row has 4"));
  EXPECT_THAT(Read("unit time value\na 1 2\na 2 3\na 4\n"), StartsWith("f.csv:4: the row has 2"));
  EXPECT_THAT(Read("unit,time,value\na,1,2\na,2,3\n,3,4\n"),
              StartsWith("f.csv:4: the row has nothing"));
  EXPECT_THAT(Read("unit,time\na,1\n", {}, {.decimal = "dot"}), HasSubstr("point comma"));
  std::string wide = "unit";
  for (int i = 0; i < kMaxColumns; ++i) wide += ",c";
  EXPECT_THAT(Read(wide + "\na,1\n"), HasSubstr("limit of 1000 columns"));
}

TEST(Columns, AreFoundByNameOrByTheUsualWords) {
  const std::string file = "V1,Wall Loss (mm),run_time_h,Depth\na,2,1,5\n";
  EXPECT_EQ(Read(file, {.unit = "v1", .time = "Run time", .value = " wall_loss"}), "a: 1=2");
  EXPECT_THAT(Read(file, {.value = "depth"}), AllOf(HasSubstr("give --unit"), HasSubstr("'V1'")));
  EXPECT_THAT(Read(file, {.unit = "V1"}), AllOf(HasSubstr("--value"), HasSubstr("'Depth'")));
  EXPECT_THAT(Read(file, {.unit = "V2"}), HasSubstr("--unit 'V2' is not in the header on line 1"));
  EXPECT_EQ(Read("Wall (mm),Hours,Spool,Note\n2,1,S-1,ok\n"), "S-1: 1=2");
  EXPECT_EQ(Read("Inches Specimen Megacycles\n0.9 1 0\n"), "1: 0=0.9");
  EXPECT_EQ(Read("id,date,value,unit\n7,1970-01-02,2,mm\n"), "7: 1=2");
}

TEST(Columns, UnitsKeepTheirNames) {
  EXPECT_EQ(Read("unit,time,value\n101.00,1,2\n102.00,1,3\n"), "101: 1=2; 102: 1=3");
  EXPECT_EQ(Read("unit,time,value\n1.0,1,2\n1.1,1,3\n1.10,1,4\n"), "1.0: 1=2; 1.1: 1=3; 1.10: 1=4");
  EXPECT_EQ(Read("unit,time,value\na,1,2\n,2,3\nb,1,4\n,2,5\n"), "a: 1=2 2=3; b: 1=4 2=5");
}

TEST(Columns, RatingsAreTheSameInAnySpelling) {
  EXPECT_EQ(Read("unit,time,rating\na,1,Good\na,2,good\na,3,none\na,4,NA\n"),
            "a: 1=Good 2=Good 3=none 4=-");
  EXPECT_THAT(ValueOf(HistoriesIn("unit,time,rating\na,1,10\na,2,9.0\na,3,9\n",
                                  {.kind = ValueKind::kRatings}))
                  .ratings,
              ElementsAre("9", "10"));
}

TEST(Numbers, TakeTheUsualForms) {
  EXPECT_EQ(Values({"1,234.5", "1.234,5", "1 234,5", "1'234.5", "12,34,567", "1\u00A0234"}),
            "a: 1=1234.5 2=1234.5 3=1234.5 4=1234.5 5=1234567 6=1234");
  EXPECT_EQ(Values({"\u22121", "(2,5)", "3-", "+,5", "1,5E+2", "\uFF17"}),
            "a: 1=-1 2=-2.5 3=-3 4=0.5 5=150 6=7");
  EXPECT_EQ(Values({"1 mm", "2.5mm", "-", "NaN"}), "a: 1=1 2=2.5 3=- 4=-");
}

TEST(Numbers, OtherRowsSettleALoneMark) {
  EXPECT_EQ(Values({"1,234", "0,5"}), "a: 1=1.234 2=0.5");
  EXPECT_EQ(Values({"1,234", "0.5"}), "a: 1=1234 2=0.5");
  EXPECT_EQ(Values({"1.234", "2.5"}), "a: 1=1.234 2=2.5");
  EXPECT_EQ(Read("unit;time;value\na;750;0,5\na;1.000;0,7\n"), "a: 750=0.5 1000=0.7");
  EXPECT_EQ(Values({"1,234"}, '\t', {.decimal = "point"}), "a: 1=1234");
  EXPECT_EQ(Values({"1,234"}, ';'), "a: 1=1.234");
}

TEST(Numbers, AreNeverGuessed) {
  EXPECT_THAT(Values({"7", "1,234"}),
              AllOf(StartsWith("f.csv:3: in '1,234'"), HasSubstr("--decimal")));
  EXPECT_THAT(Values({"750", "1.000"}), HasSubstr("--decimal"));
  EXPECT_THAT(Values({"750", "1.125"}, ';'), HasSubstr("--decimal"));
  for (const char* cell :
       {"<0.1", "inf", "1e999", "#DIV/0!", "1,2,3", "1.2.3", "0x10", "1 2", "2 in"}) {
    EXPECT_THAT(Values({"1", "2", cell}),
                StartsWith(fmt::format("f.csv:4: '{}' under 'value'", cell)));
  }
}

TEST(Dates, TakeTheUsualForms) {
  // 14 March 2020 is day 18,335.
  for (const char* date :
       {"2020-03-14", "2020/3/14", "14/03/2020", "3/14/20", "14.03.2020", "14-Mar-20",
        "March 14th, 2020", "Sat, 14 Mar 2020", "14. März 2020", "20200314", "43904", "1584144000",
        "2020-03-14T01:00:00+01:00", "3/14/2020 12:00 AM"}) {
    EXPECT_EQ(Dates({date}), "a: 18335=1") << date;
  }
  EXPECT_EQ(Dates({"2020-03-14 18:00:00.0Z", "14/3/2020 6:00 am"}), "a: 18335.25=1 18335.75=1");
  EXPECT_EQ(Dates({"Mar 2020", "2020-04"}), "a: 18322=1 18353=1");
  EXPECT_EQ(Read("unit,year,value\na,1970,1\na,1971,1\n"), "a: 0.25=1 365.5=1");
}

TEST(Dates, TheirOrderIsSettledByARowOrAnOption) {
  EXPECT_EQ(Dates({"03/04/2020", "13/04/2020"}), "a: 18355=1 18365=1");
  EXPECT_EQ(Dates({"03/04/2020", "04/13/2020"}), "a: 18325=1 18365=1");
  EXPECT_EQ(Dates({"03/04/2020"}, {.date_order = "month-first"}), "a: 18325=1");
  EXPECT_THAT(Dates({"01/01/2020", "03/04/2020"}),
              AllOf(StartsWith("f.csv:3: '03/04/2020'"), HasSubstr("--date-order")));
  EXPECT_THAT(Dates({"13/04/2020", "04/14/2020"}),
              AllOf(StartsWith("f.csv:3:"), HasSubstr("line 2")));
  EXPECT_THAT(Dates({"2020-02-01", "2021-02-29"}), StartsWith("f.csv:3: '2021-02-29'"));
}

TEST(Renewals, TheReadingsTellWhetherAMarkedOneCameBefore) {
  const std::string start = "unit,time,value,renewed\na,0,0,\na,1,4,no\n";
  EXPECT_EQ(Read(start + "a,2,9,yes\na,3,5,\n"), "a: 0=0 1=4 2=9 2=renewal 3=5");
  EXPECT_EQ(Read(start + "a,2,9,yes\n"), "a: 0=0 1=4 2=9 2=renewal");
  EXPECT_EQ(Read(start + "a,2,0,x\na,3,5,\n"), "a: 0=0 1=4 2=renewal 2=0 3=5");
  EXPECT_EQ(Read(start + "a,2,0,x\n", {.renewal_reading = "before"}), "a: 0=0 1=4 2=0 2=renewal");
  EXPECT_EQ(Read(start + "a,2,0.1,\na,2,,1\na,2,9,\n"), "a: 0=0 1=4 2=9 2=renewal 2=0.1");
  EXPECT_EQ(Read("unit,time,value,event\na,0,9,inspection\na,1,7,\na,2,5,Replaced\na,3,8,\n"),
            "a: 0=9 1=7 2=5 2=renewal 3=8");
  EXPECT_THAT(Read(start + "a,2,9,replacement planned\n"), StartsWith("f.csv:4:"));
}

TEST(Renewals, AClockThatRestartsRunsOn) {
  EXPECT_EQ(Read("unit,time,value,renewed\na,0,0,\na,5,4,\na,0,0,1\na,2,1,\n"),
            "a: 0=0 5=4 5=renewal 5=0 7=1");
  // A renewal that is listed last is no restart.
  EXPECT_EQ(Read("unit,time,value,renewed\na,0,0,\na,5,1,\na,3,,1\n"), "a: 0=0 3=renewal 5=1");
}

TEST(Renewals, AgesRestartWhateverTheFirstAge) {
  const std::string start = "unit,age,value,renewed\na,4,9,\na,20,5,\n";
  EXPECT_EQ(Read(start + "a,0,,x\na,2,9.5,\n"), "a: 4=9 20=5 20=renewal 22=9.5");
  EXPECT_EQ(Read(start + "a,0,,x\n"), "a: 4=9 20=5 20=renewal");
  EXPECT_EQ(Read(start + "a,21,,x\na,1,9.5,\na,7,8,\na,7,,x\na,5,8.5,\n"),
            "a: 4=9 20=5 21=renewal 22=9.5 28=8 28=renewal 33=8.5");
  EXPECT_EQ(Read("unit,age,value,renewed\na,20,5,\na,4,9,\na,0,,x\n"), "a: 0=renewal 4=9 20=5");
  EXPECT_THAT(Read(start + "a,1,9.5,x\n"), StartsWith("f.csv:4: the time may start again"));
  EXPECT_THAT(Read(start + "a,0,,x\nb,1,9,\nb,5,,x\nb,7,9,\n"),
              StartsWith("f.csv:7: the time starts again with a renewal on line 4"));
}

// Of 30 units, each watched for a while, and renewed when worn.
struct Fleet {
  std::string Sorted(int seed, bool ages_restart) const {
    std::mt19937 random(seed);
    std::normal_distribution normal;
    std::uniform_real_distribution uniform;
    std::multimap<double, std::string> rows;
    for (int unit = 0; unit < 30; ++unit) {
      const double end = 5 + 16 * uniform(random);
      double born = 0;
      double rate = std::exp(0.3 * normal(random));
      const auto add = [&](double time, const std::string& rest) {
        if (ages_restart) time -= born;
        rows.emplace(time, fmt::format("u{},{:.3f},{}\n", unit, time, rest));
      };
      for (double time = 1; time < end; time += even ? 1 : 0.5 + uniform(random)) {
        const double wear = rate * (time - born);
        add(time, fmt::format("{:.3f},", wear + (gauge_sd + gauge_share * wear) * normal(random)));
        if (wear < 10) continue;
        if (marks_at_zero) born = time;
        add(time, ",x");
        born = time;
        rate = std::exp(0.3 * normal(random));
      }
    }
    std::string text = "unit,age,value,renewed\n";
    for (const auto& [time, row] : rows) text += row;
    return text;
  }

  bool even;
  bool marks_at_zero;
  double gauge_sd;
  double gauge_share = 0;
};

TEST(Renewals, SortedAgesThatRestartAreNearlyAlwaysRefusedAndOneClockNever) {
  int refused = 0;
  for (int seed = 0; seed < 40; ++seed) {
    Fleet fleet{.even = seed % 2 == 0, .marks_at_zero = seed % 4 < 2, .gauge_sd = 0.1};
    refused += Read(fleet.Sorted(seed, true)).find("different lives") != std::string::npos;
    for (const double sd : {0.0, 0.3, 1.0, 5.0}) {
      fleet.gauge_sd = sd;
      fleet.gauge_share = seed % 3 * 0.06;
      EXPECT_THAT(Read(fleet.Sorted(seed, false)), StartsWith("u0: ")) << seed << " " << sd;
    }
  }
  EXPECT_GE(refused, 36);
}

TEST(Renewals, HabitsOfReadingAreNotTakenForMixedLives) {
  std::string text = "unit,time,value,renewed\n";
  for (int unit = 0; unit < 20; ++unit) {
    for (int time = 0; time < 16; ++time) {
      for (int repeat = 0; repeat < (time < 4 ? 3 : 1); ++repeat) {
        text += fmt::format("u{},{},{},{}\n", unit, time, time % 8 + 0.01 * repeat,
                            time == 8 ? "x" : "");
      }
    }
  }
  EXPECT_THAT(Read(text), StartsWith("u0: "));
}

TEST(Renewals, OnlyAWholePhraseTellsOfOne) {
  const auto read = [](const std::string& text) {
    return Read("unit,time,value,action\na,0,9,Installed\na,1,,\"" + text + "\"\n",
                {.renewal_reading = "after"});
  };
  for (const char* text :
       {"Replaced in kind", "new unit", "Failed, replaced", "renewed after failure"}) {
    EXPECT_EQ(read(text), "a: 0=renewal 0=9 1=renewal") << text;
  }
  EXPECT_EQ(read("Annual inspection"), "a: 0=renewal 0=9 1=-");
  for (const char* text :
       {"Replaced insulation", "Installed clamp", "New reading", "Failed renewal",
        "Replacement failed", "Broken bracket", "Inspected and recoated"}) {
    EXPECT_THAT(read(text), AllOf(HasSubstr(text), HasSubstr("--renewal none")));
  }
  EXPECT_THAT(Read("unit,time,value,Insulation replaced\na,1,2,x\n"), HasSubstr("give --renewal"));
}

TEST(Columns, UnitsThatDifferOnlyInCaseAreAmbiguous) {
  EXPECT_THAT(Read("unit,time,value\nP-1,1,2\np-1,2,3\n"),
              HasSubstr("'P-1' and 'p-1' differ only"));
}

TEST(Columns, TheValueIsNeverGuessedBetweenTwoThatChange) {
  for (const char* header :
       {"Design thickness (mm)", "Retirement thickness", "Nominal", "Length"}) {
    EXPECT_EQ(Read(fmt::format("Tag,{},Age,Wall (mm)\na,8,1,7\na,8,2,6\nb,12,1,11\n", header)),
              "a: 1=7 2=6; b: 1=11");
  }
  EXPECT_EQ(Read("Spool,Design thickness,Age,Wall\na,8,1,7\n"), "a: 1=7");
  for (const char* headers : {"Min thickness,Avg thickness", "Reading,Wall (mm)", "Wall,Depth"}) {
    EXPECT_THAT(Read(fmt::format("Tag,Age,{}\na,1,7,8\na,2,6,7\n", headers)),
                HasSubstr("give --value"));
  }
}

TEST(Columns, MeasuringPointsAreUnitsOfTheirOwn) {
  const std::string rows = ",Age,Wall\na,1,0,9\na,2,0,9\na,1,5,8\na,2,5,6\n";
  EXPECT_THAT(Read("Tag,CML" + rows), AllOf(StartsWith("f.csv:3:"), HasSubstr("--unit 'Tag,CML'")));
  EXPECT_THAT(Read("Tag,Clock" + rows, {.value = "wall"}), HasSubstr("--unit 'Tag,Clock'"));
  EXPECT_THAT(Read("Tag,CML,Age,Wall\na,1,0,9\na,2,1,7\n"), HasSubstr("--unit 'Tag,CML'"));
  EXPECT_EQ(Read("Tag,CML" + rows, {.unit = "tag, cml"}), "a/1: 0=9 5=8; a/2: 0=9 5=6");
  EXPECT_EQ(Read("Tag,CML" + rows, {.unit = "Tag,none"}), "a: 0=9 5=6 5=8");
  EXPECT_EQ(Read("Tag,Inspector" + rows), "a: 0=9 5=6 5=8");
}

TEST(Dates, ThreeShortPartsNeedSettling) {
  EXPECT_EQ(Read("unit,Date (yy/mm/dd),value\na,20/03/14,1\n"), "a: 18335=1");
  EXPECT_EQ(Read("unit,Date (dd/mm/yy),value\na,14/03/20,1\n"), "a: 18335=1");
  EXPECT_EQ(Dates({"20/03/14"}, {.date_order = "year-first"}), "a: 18335=1");
  EXPECT_EQ(Dates({"20/03/14", "70/01/02"}), "a: 1=1 18335=1");
  EXPECT_EQ(Dates({"14/03/20", "13/01/70"}), "a: 12=1 18335=1");
  EXPECT_THAT(Dates({"14/03/20", "15/04/21"}), HasSubstr("year-first"));
  EXPECT_EQ(Dates({"1/6/69", "1/1/65"}, {.date_order = "day-first"}), "a: -1826=1 -214=1");
}

TEST(Histories, AnImportGoesOnPastBadRows) {
  const Histories histories = ValueOf(
      HistoriesIn("unit,time,value\na,1,2\na,2,oops\na,,3\na,4,5\n", {.keeps_going = true}));
  EXPECT_EQ(Described(histories), "a: 1=2 4=5");
  ASSERT_EQ(histories.refused.size(), 2);
  EXPECT_EQ(histories.refused[0].row, 1);
  EXPECT_EQ(histories.refused[1].row, 2);
}

TEST(Histories, ReadingStopsWhenItIsToldTo) {
  EXPECT_EQ(
      Read("unit,time,value\na,1,2\n", {}, {.go_on = [] { return absl::CancelledError("stop"); }}),
      "stop");
}

TEST(CsvWriter, TextStaysText) {
  server::CsvWriter csv;
  csv.Number(-1.5).Row({"=1+1", " @a", "-2", "a,\"b\"", "x;+1", "plain", ""});
  EXPECT_EQ(std::move(csv).Take(), "-1.5,'=1+1,' @a,'-2,\"a,\"\"b\"\"\",\"x;'+1\",plain,\n");
}

}  // namespace
}  // namespace fettle::records
