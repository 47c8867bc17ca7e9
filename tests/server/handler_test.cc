#include "server/rpc/handler.h"

#include <gmock/gmock.h>

#include "tests/support/matchers.h"

namespace fettle::server {
namespace {

TEST(Allowance, RefusesOnlyWhileOtherCallsHoldTooMuch) {
  Allowance allowance(10, "full");
  const auto take = [&](int share) { return allowance.Using(share, absl::OkStatus); };
  EXPECT_THAT(allowance.Using(6, [&] { return take(5); }),
              testing::FailsWith(absl::StatusCode::kResourceExhausted, "full"));
  EXPECT_TRUE(allowance.Using(6, [&] { return take(4); }).ok());
}

TEST(Handle, TurnsALackOfMemoryIntoAStatus) {
  EXPECT_EQ(Handle([]() -> absl::Status { throw std::bad_alloc(); }).error_code(),
            grpc::RESOURCE_EXHAUSTED);
}

TEST(Handle, SendsOnlyUtf8) {
  EXPECT_EQ(Handle([] { return absl::NotFoundError("L\xe4nge \u00e4 \xc3"); }).error_message(),
            "L?nge \u00e4 ?");
}

TEST(Handle, CutsAMessageToWhatAClientAccepts) {
  const grpc::Status status = Handle([] { return absl::NotFoundError(std::string(100'000, '%')); });
  EXPECT_EQ(status.error_code(), grpc::NOT_FOUND);
  EXPECT_LT(3 * status.error_message().size(), 8 * 1024);
}

}  // namespace
}  // namespace fettle::server
