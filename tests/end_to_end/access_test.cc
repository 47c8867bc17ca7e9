// TLS, tokens and roles, against the real daemon.

#include <gmock/gmock.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/unknown_field_set.h>

#include <csignal>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/end_to_end/raw_client.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"
#include "tests/support/process.h"

namespace fettle {
namespace {

using absl::StatusCode;
using testing::FailsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::Process;
using testing::RawClient;
using testing::ValueOf;
using Words = std::vector<std::string>;

constexpr char kReflection[] = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";
constexpr char kNewKey[] = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc";
const Words kRoles = {"reader", "recorder", "admin"};

// The roles as docs/security.md gives them. Whatever is not named here must need an admin.
int LeastRank(const std::string& method) {
  const std::set<std::string> stateless = {"QueryPolicy", "BatchQueryPolicy", "UpdateBelief",
                                           "BatchUpdateBeliefs", "PlanWork"};
  for (const char* verb : {"Get", "List", "Watch", "Export", "Download"}) {
    if (method.starts_with(verb)) return 0;
  }
  if (stateless.contains(method)) return 0;
  return method == "RecordEvent" || method == "BatchRecordEvents" ? 1 : 2;
}

Words Fields(const std::string& message, int number) {
  google::protobuf::UnknownFieldSet fields;
  EXPECT_TRUE(fields.ParseFromString(message));
  Words values;
  for (int i = 0; i < fields.field_count(); ++i) {
    if (fields.field(i).number() == number) values.push_back(fields.field(i).length_delimited());
  }
  return values;
}

// The path of every method that the daemon says it serves, but for gRPC's own services.
Words ServedMethods(const RawClient& client) {
  const auto ask = [&](char question, const std::string& about, int answer) {
    const std::string request =
        std::string{static_cast<char>(question << 3 | 2), static_cast<char>(about.size())} + about;
    return Fields(Fields(ValueOf(client.Call(kReflection, request)), answer).at(0), 1);
  };
  Words paths;
  for (const std::string& entry : ask(/*list_services*/ 7, "*", 6)) {
    const std::string name = Fields(entry, 1).at(0);
    if (name.starts_with("grpc.")) continue;
    google::protobuf::FileDescriptorProto file;
    EXPECT_TRUE(file.ParseFromString(ask(/*file_containing_symbol*/ 4, name, 4).at(0)));
    for (const auto& service : file.service()) {
      if (file.package() + "." + service.name() != name) continue;
      for (const auto& method : service.method()) {
        paths.push_back(std::string("/").append(name).append("/").append(method.name()));
      }
    }
  }
  return paths;
}

class AccessTest : public ::testing::Test {
 protected:
  AccessTest() { Run({"init", Path("")}); }

  std::string Path(const std::string& name) const { return folder_ / name; }
  std::string InFolder(const std::string& command) const {
    return testing::Shell("cd '" + Path("") + "' && " + command);
  }
  std::string Read(const std::string& name) const {
    return InFolder("printf %s \"$(cat " + name + ")\"");
  }

  static std::string Run(const Words& arguments) {
    Process command("fettled", arguments);
    EXPECT_EQ(command.Wait(), 0) << command.Errors();
    return command.Output().substr(0, command.Output().find('\n'));
  }

  static std::string Refusal(const Words& arguments) {
    Process command("fettled", arguments);
    EXPECT_EQ(command.Wait(), 2);
    return command.Errors();
  }

  std::string NewToken(const std::string& name, const std::string& role) const {
    return Run({"token", name, "--role", role, "--callers", Path("callers")});
  }

  void MakeAuthority(const std::string& name) const {
    InFolder("openssl req -x509 " + std::string(kNewKey) + " -subj /CN=" + name + " -keyout " +
             name + ".key -out " + name + ".crt");
  }

  RawClient::Options Certified(const std::string& name, const std::string& authority) const {
    InFolder("openssl req " + std::string(kNewKey) + " -subj '/CN=" + name +
             "' -keyout client.key | openssl x509 -req -CA " + authority + ".crt -CAkey " +
             authority + ".key -out client.crt");
    return {.trusted = trusted(), .certificate = Read("client.crt"), .key = Read("client.key")};
  }

  void Start(Words flags) {
    flags.insert(flags.end(), {"--metrics-listen", "127.0.0.1:0"});
    monitor_.emplace(daemon_.emplace(flags));
  }
  void StartWithTls() { Start({"--credentials", Path("")}); }
  void StartWithMutualTls() {
    Start({"--credentials", Path(""), "--tls-client-ca", Path("plant.crt")});
  }

  void AwaitLog(const std::string& words) {
    testing::AwaitCondition([&] { return daemon_->Errors().find(words) != std::string::npos; });
  }

  std::string trusted() const { return Read("tls.crt"); }
  RawClient::Options Admin() const { return {trusted(), Read("admin.token")}; }
  RawClient Connect(const RawClient::Options& options) const {
    return {daemon_->address(), options};
  }

  // `callers` are in the order of `kRoles`. A request that does not parse gets as far as the
  // caller may go, and changes nothing.
  void TryEveryMethod(const std::vector<RawClient::Options>& callers,
                      const std::vector<RawClient::Options>& strangers) const {
    const std::string unparsable = "\x0a\xff\xff";
    const Words paths = ServedMethods(Connect(callers.front()));
    ASSERT_THAT(paths, ::testing::Contains("/fettle.v1.JobService/CreateJob"));
    for (int rank = 0; rank < callers.size(); ++rank) {
      const RawClient client = Connect(callers[rank]);
      for (const std::string& path : paths) {
        SCOPED_TRACE(kRoles[rank] + " calls " + path);
        const StatusCode code = client.Call(path, unparsable).status().code();
        if (rank < LeastRank(path.substr(path.rfind('/') + 1))) {
          EXPECT_EQ(code, StatusCode::kPermissionDenied);
        } else {
          EXPECT_THAT(code, ::testing::AnyOf(StatusCode::kInternal, StatusCode::kInvalidArgument));
        }
      }
    }
    for (const RawClient::Options& stranger : strangers) {
      const RawClient client = Connect(stranger);
      for (const std::string& path : paths) {
        EXPECT_EQ(client.Call(path).status().code(), StatusCode::kUnauthenticated) << path;
      }
    }
  }

  void TryEveryMethodWithTokens(const std::string& trusted, const Words& flags) {
    std::vector<RawClient::Options> callers;
    for (const std::string& role : kRoles)
      callers.push_back({trusted, NewToken("a-" + role, role)});
    Start(flags);
    const std::string stored_hash = InFolder("tail -n 1 callers | cut -d: -f2 | tr -d '\\n'");
    TryEveryMethod(callers,
                   {{trusted}, {trusted, callers.back().token + "0"}, {trusted, stored_hash}});
  }

  testing::TemporaryFolder folder_;
  std::optional<testing::RunningDaemon> daemon_;
  std::optional<testing::Monitor> monitor_;
};

TEST_F(AccessTest, EveryMethodNeedsItsRoleOverTls) {
  TryEveryMethodWithTokens(trusted(), {"--credentials", Path("")});
}

TEST_F(AccessTest, EveryMethodNeedsItsRoleWithoutTls) {
  TryEveryMethodWithTokens("", {"--callers", Path("callers")});
}

TEST_F(AccessTest, EveryMethodNeedsItsRoleOverMutualTls) {
  MakeAuthority("plant");
  std::vector<RawClient::Options> callers;
  for (const std::string& role : kRoles) {
    callers.push_back(Certified("Line 3 " + role, "plant"));
    InFolder("r=" + role + "; echo \"line3-$r $r cn:Line 3 $r\" >>callers");
  }
  RawClient::Options wrong_token = callers.back();
  wrong_token.token = "wrong";
  StartWithMutualTls();
  TryEveryMethod(callers, {Certified("Line 4", "plant"), wrong_token});
}

TEST_F(AccessTest, AStrangerGetsOnlyHealth) {
  StartWithTls();
  const RawClient stranger = Connect({trusted()});
  EXPECT_EQ(ValueOf(stranger.Call("/grpc.health.v1.Health/Check")), "\x08\x01");
  EXPECT_THAT(stranger.Call(kReflection), FailsWith(StatusCode::kUnauthenticated, "needs a token"));
  EXPECT_EQ(Connect({.token = Admin().token}).ListModels().code(), StatusCode::kUnavailable);
}

TEST_F(AccessTest, MutualTlsTakesOnlyCertificatesOfTheAuthorityInForce) {
  MakeAuthority("plant");
  MakeAuthority("other");
  InFolder("echo 'scada reader cn:scada' >>callers");
  const RawClient::Options ours = Certified("scada", "plant");
  const RawClient::Options theirs = Certified("scada", "other");
  StartWithMutualTls();
  EXPECT_TRUE(Connect(ours).ListModels().ok());
  EXPECT_EQ(Connect(theirs).ListModels().code(), StatusCode::kUnavailable);
  EXPECT_EQ(Connect(Admin()).ListModels().code(), StatusCode::kUnavailable);

  InFolder("mv other.crt plant.crt");
  AwaitLog("the new TLS files are in force");
  EXPECT_EQ(Connect(ours).ListModels().code(), StatusCode::kUnavailable);
  EXPECT_TRUE(Connect(theirs).ListModels().ok());
}

TEST_F(AccessTest, ACertificateIsReplacedOnceItsKeyFits) {
  StartWithTls();
  const RawClient::Options old = Admin();
  Run({"init", Path("next")});
  InFolder("mv next/tls.crt .");
  daemon_->Signal(SIGHUP);
  AwaitLog("the old TLS files stay in force: " + Path("tls.key") + ": is not the key");
  monitor_->Await("fettle_credentials_stale 1");
  const RawClient connected = Connect(old);
  EXPECT_TRUE(connected.ListModels().ok());

  InFolder("mv next/tls.key .");
  AwaitLog("the new TLS files are in force");
  monitor_->Await("fettle_credentials_stale 0");
  EXPECT_TRUE(Connect(Admin()).ListModels().ok());
  EXPECT_TRUE(connected.ListModels().ok());
  EXPECT_EQ(Connect(old).ListModels().code(), StatusCode::kUnavailable);
}

TEST_F(AccessTest, AWithdrawnTokenLosesItsConnectionAndItsStreams) {
  StartWithTls();
  const RawClient alice = Connect({trusted(), NewToken("alice", "admin")});
  AwaitLog("the new callers are in force");
  const absl::Status upload = alice.HoldUpload([&] {
    monitor_->Await("fettle_calls_in_progress 1");
    InFolder("sed -i /^alice/d callers");
    monitor_->Await("fettle_calls_in_progress 0");
  });
  EXPECT_EQ(upload.code(), StatusCode::kCancelled);
  EXPECT_EQ(alice.ListModels().code(), StatusCode::kUnauthenticated);
  EXPECT_TRUE(Connect(Admin()).ListModels().ok());
}

TEST_F(AccessTest, TheLogNamesWhoMadeAChangeAndHoldsNoSecret) {
  const std::string reader = NewToken("bob", "reader");
  StartWithTls();
  const std::string create = "/fettle.v1.ModelService/CreateModel";
  const std::string request = testing::FileRequest(testing::kWearModel).SerializeAsString();
  EXPECT_FALSE(Connect({trusted(), reader}).Call(create, request).ok());
  EXPECT_FALSE(Connect({trusted(), reader + "0"}).Call(create, request).ok());
  EXPECT_FALSE(Connect({.token = reader}).Call(create, request).ok());

  // Secrets pasted where they do not belong, which leaves the old files in force.
  const RawClient::Options admin = Admin();
  InFolder("cat admin.token >>callers && cp tls.key tls.crt");
  AwaitLog("the old callers stay in force: " + Path("callers") + ":4:");
  AwaitLog("the old TLS files stay in force");
  const std::string model = Fields(ValueOf(Connect(admin).Call(create, request)), 1).at(0);

  const std::string told = daemon_->Errors() + monitor_->Get("/metrics");
  EXPECT_THAT(told, HasSubstr(" admin stored " + model));
  EXPECT_THAT(told, HasSubstr("CreateModel needs the role admin, but bob has the role reader"));
  for (const std::string& secret : {reader, admin.token, InFolder("sed -n 2p tls.key")}) {
    EXPECT_THAT(told, Not(HasSubstr(secret.substr(40, 20))));
  }
  EXPECT_THAT(Read("callers"), Not(HasSubstr(reader)));
}

// This is loopback too, in a form that the daemon does not take for it.
TEST_F(AccessTest, BeyondLoopbackItNeedsTlsAndCallersOrTheFlag) {
  const auto with = [](Words flags) {
    flags.insert(flags.end(), {"--listen", "[::ffff:127.0.0.1]:0", "--store", ":memory:"});
    return flags;
  };
  for (const Words& flags :
       std::vector<Words>{{},
                          {"--callers", Path("callers")},
                          {"--tls-cert", Path("tls.crt"), "--tls-key", Path("tls.key")}}) {
    EXPECT_THAT(Refusal(with(flags)), HasSubstr("needs TLS and authentication"));
  }
  for (const Words& flags : std::vector<Words>{{"--insecure"}, {"--credentials", Path("")}}) {
    Process daemon("fettled", with(flags));
    testing::AwaitCondition([&] { return !daemon.Errors().empty(); });
    daemon.Signal(SIGTERM);
    EXPECT_EQ(daemon.Wait(), 0);
    EXPECT_EQ(daemon.Errors().find("not encrypted") != std::string::npos, flags.size() == 1);
  }
}

TEST_F(AccessTest, FilesThatCannotServeAreRefusedAtTheStart) {
  InFolder(
      "openssl pkey -in tls.key -aes128 -passout pass:word -out locked.key && "
      "openssl x509 -in tls.crt -key tls.key -days -1 -out expired.crt && "
      "(cat tls.crt; head -n 3 tls.crt) >cut.crt");
  const auto refusal = [&](const std::string& flag, const std::string& path) {
    return Refusal({"--listen", "127.0.0.1:0", "--credentials", Path(""), flag, path});
  };
  EXPECT_THAT(refusal("--tls-key", Path("locked.key")), HasSubstr("without a password"));
  EXPECT_THAT(refusal("--tls-cert", Path("expired.crt")), HasSubstr("expired.crt: has expired"));
  EXPECT_THAT(refusal("--tls-cert", Path("cut.crt")), HasSubstr("certificate 2 is damaged"));
  EXPECT_THAT(refusal("--tls-client-ca", Path("callers")), HasSubstr("holds no certificate"));
  EXPECT_THAT(refusal("--tls-client-ca", ""), HasSubstr("is empty"));
  EXPECT_THAT(refusal("--callers", Path("none")), HasSubstr("No such file"));
}

TEST_F(AccessTest, InitKeepsItsSecretsPrivateAndReplacesNothing) {
  EXPECT_EQ(InFolder("stat -c %a tls.key admin.token"), "600\n600\n");
  const std::string key = Read("tls.key");
  EXPECT_THAT(Refusal({"init", Path("")}), HasSubstr("exists"));
  EXPECT_EQ(Read("tls.key"), key);

  Run({"init", Path("named"), "--host", "plant.example", "--host", "192.0.2.7"});
  EXPECT_THAT(InFolder("openssl x509 -in named/tls.crt -noout -ext subjectAltName"),
              HasSubstr("DNS:plant.example, IP Address:192.0.2.7, DNS:localhost"));
  EXPECT_THAT(Refusal({"init", Path("bad"), "--host", "a,DNS:b"}), HasSubstr("expected a host"));
}

}  // namespace
}  // namespace fettle
