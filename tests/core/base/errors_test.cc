#include "core/base/errors.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace fettle {
namespace {

using testing::HasSubstr;

TEST(Errors, PathsGrowFromTheInsideOut) {
  const absl::Status status =
      WithinField("actions[1]", WithinField("next.loss", FieldError("sd", "is negative")));
  EXPECT_EQ(status.message(), "actions[1].next.loss.sd: is negative");
  EXPECT_EQ(FieldOf(status), "actions[1].next.loss.sd");
}

TEST(Errors, AnUnknownNameGetsTheNearestKnownOne) {
  const std::vector<std::string> known = {"replace", "repair", "wait"};
  EXPECT_THAT(UnknownName("action", "repiar", known), HasSubstr("did you mean 'repair'"));
  EXPECT_THAT(UnknownName("action", "WAIT", known), HasSubstr("did you mean 'wait'"));
  EXPECT_THAT(UnknownName("action", "zzz", known), HasSubstr("replace, repair, wait"));
}

}  // namespace
}  // namespace fettle
