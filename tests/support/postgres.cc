#include "tests/support/postgres.h"

#include <unistd.h>

#include <csignal>
#include <stdexcept>

namespace fettle::testing {
namespace {

// PostgreSQL refuses to run as root, so root runs it as nobody.
constexpr int kNobody = 65'534;

}  // namespace

Postgres::Postgres() {
  if (geteuid() == 0 && chown(folder_.path().c_str(), kNobody, kNobody) != 0) {
    throw std::runtime_error("cannot hand over " + folder_.path());
  }
  Launch("initdb", {"--username=fettle", "--auth=trust", "--encoding=UTF8", "--no-sync"});
  if (process_->Wait() != 0) throw std::runtime_error(process_->Errors());
  Start();
}

Postgres::~Postgres() { Crash(); }

void Postgres::Start() {
  Launch("postgres", {"-k", folder_.path(), "--listen_addresses=", "--shared_buffers=32MB"});
  AwaitCondition([&] {
    const std::string log = process_->Errors();
    if (log.find("ready to accept connections") != std::string::npos) return true;
    if (log.find("is shut down") != std::string::npos) throw std::runtime_error(log);
    return false;
  });
}

void Postgres::Stop() { End(SIGINT); }

void Postgres::Crash() { End(SIGQUIT); }

void Postgres::Launch(const std::string& program, std::vector<std::string> arguments) {
  std::string path = FETTLE_POSTGRES_DIR "/" + program;
  arguments.insert(arguments.begin(), {"-D", folder_ / "data"});
  if (geteuid() == 0) {
    const std::string nobody = std::to_string(kNobody);
    arguments.insert(arguments.begin(),
                     {"--reuid", nobody, "--regid", nobody, "--clear-groups", path});
    path = "/usr/bin/setpriv";
  }
  process_.emplace(path, std::move(arguments));
}

void Postgres::End(int signal) {
  if (!process_) return;
  kill(process_->id(), signal);
  process_->Wait();
  process_.reset();
}

}  // namespace fettle::testing
