// `fettled` as an operator sees it.

#include <fettle/client.h>
#include <gmock/gmock.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <csignal>
#include <sstream>
#include <string>

#include "tests/end_to_end/raw_client.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"
#include "tests/support/process.h"

namespace fettle {
namespace {

using ::testing::HasSubstr;
using testing::Process;
using testing::RunningDaemon;
using testing::ValueOf;

absl::StatusOr<std::string> CallRaw(const RunningDaemon& daemon, const std::string& method,
                                    const std::string& request) {
  return testing::RawClient(daemon.address(), {}).Call(method, request);
}

TEST(Daemon, ItsHealthIsServing) {
  const RunningDaemon daemon;
  EXPECT_EQ(ValueOf(CallRaw(daemon, "/grpc.health.v1.Health/Check", "")), "\x08\x01");
}

TEST(Daemon, ReflectionDescribesItsServicesAndHealth) {
  const RunningDaemon daemon;
  const auto file_with = [&](const std::string& symbol) {
    constexpr char kFileContainingSymbol = 4 << 3 | 2;
    return ValueOf(
        CallRaw(daemon, "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                std::string{kFileContainingSymbol, static_cast<char>(symbol.size())} + symbol));
  };
  EXPECT_THAT(file_with("fettle.v1.PolicyService"), HasSubstr("BatchQueryPolicy"));
  EXPECT_THAT(file_with("grpc.health.v1.Health"), HasSubstr("HealthCheckRequest"));
}

TEST(Daemon, GoesOnAfterAMessageThatDoesNotParse) {
  const RunningDaemon daemon;
  EXPECT_FALSE(CallRaw(daemon, "/fettle.v1.ModelService/CreateModel", "\x0a\xff\xff").ok());
  EXPECT_TRUE(Client(daemon.address()).ListModels().ok());
}

TEST(Daemon, AnUploadThatIsCutShortOrTooLargeStoresNothing) {
  const RunningDaemon daemon;
  const auto upload = [&](std::uint64_t total_bytes) {
    v1::UploadModelRequest message;
    message.mutable_piece()->set_content(testing::kWearModel);
    message.set_total_bytes(total_bytes);
    return CallRaw(daemon, "/fettle.v1.ModelService/UploadModel", message.SerializeAsString());
  };
  EXPECT_THAT(upload(10'000), testing::IsRefused("total_bytes: is 10000"));
  EXPECT_THAT(upload(1'000'000'000), testing::IsRefused("limit of 256 MB"));
  EXPECT_EQ(ValueOf(Client(daemon.address()).ListModels()).models_size(), 0);
}

TEST(Daemon, RefusesAPortInUse) {
  const RunningDaemon first;
  const std::string port = first.address().substr(first.address().find(':'));
  for (const std::string host : {"127.0.0.1", "localhost"}) {
    Process second("fettled", {"--listen", host + port});
    EXPECT_EQ(second.Wait(), 1);
    EXPECT_THAT(second.Errors(), HasSubstr("the port is in use"));
  }
}

TEST(Daemon, RefusesAnAddressThatIsNotHostAndPort) {
  for (const std::string address : {"127.0.0.1", "127.0.0.1:70000", "7457"}) {
    Process daemon("fettled", {"--listen", address});
    EXPECT_EQ(daemon.Wait(), 2);
    EXPECT_THAT(daemon.Errors(), HasSubstr("expected HOST:PORT"));
  }
}

TEST(Daemon, OnSigtermItCancelsJobsTellsTheirWatchersAndExitsCleanly) {
  RunningDaemon daemon({"--job-priority", "normal"});
  const Client client(daemon.address());
  const std::string model =
      ValueOf(client.CreateModel(testing::FileRequest(testing::kWearModel))).name();
  const v1::Task task = testing::EndlessTask(ValueOf(client.Solve(model)).policy());
  const v1::Job job =
      ValueOf(client.WatchJob(ValueOf(client.CreateJob(task)).name(),
                              [&](const v1::Job& /*job*/) { daemon.Signal(SIGTERM); }));
  EXPECT_EQ(job.state(), v1::Job::STATE_CANCELLED);
  EXPECT_EQ(daemon.Wait(), 0);
}

TEST(Daemon, EachLineOfItsJsonLogIsAnObject) {
  RunningDaemon daemon({"--log-format", "json"});
  const std::string text = testing::WearModelWith("Shaft wear", R"("a\"\n\e[2J")");
  const std::string model =
      ValueOf(Client(daemon.address()).CreateModel(testing::FileRequest(text))).name();
  std::istringstream log(daemon.Errors());
  google::protobuf::Struct entry;
  for (std::string line; std::getline(log, line);) {
    entry.Clear();
    ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(line, &entry).ok()) << line;
  }
  EXPECT_EQ(entry.fields().at("message").string_value(), "anonymous stored " + model);
}

}  // namespace
}  // namespace fettle
