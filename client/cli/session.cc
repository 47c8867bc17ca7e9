#include "client/cli/session.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <system_error>
#include <vector>

#include "client/cli/failure.h"
#include "client/cli/flag_values.h"
#include "client/cli/interrupt.h"
#include "client/cli/terminal.h"

namespace fettle::cli {
namespace {

// The job is all that a private daemon does, so the job's limits are the daemon's. Values out of
// range are left for the job to refuse.
std::vector<std::string> DaemonFlags(const v1::SolveOptions& options) {
  std::vector<std::string> flags;
  if (options.threads() > 0) {
    flags.insert(flags.end(), {"--threads", std::to_string(std::min(options.threads(), 1'024))});
  }
  if (options.memory_limit() > 0) {
    const long megabytes = std::lround(std::ceil(std::min(options.memory_limit(), 1e9)));
    flags.insert(flags.end(), {"--memory-limit", std::to_string(megabytes)});
  }
  return flags;
}

}  // namespace

const Client& Session::client() {
  if (client_) return *client_;
  if (!arguments_.server.empty()) return client_.emplace(arguments_.server, arguments_.connection);
  daemon_.emplace(DaemonFlags(arguments_.solve));
  return client_.emplace(Client::OverSocket(daemon_->socket()));
}

const Client& Session::server(const std::string& need) {
  if (arguments_.server.empty()) {
    Refuse(need + " needs a running daemon; give --server HOST:PORT, or set FETTLE_SERVER");
  }
  return client();
}

v1::TaskResult Session::Run(const v1::Task& task) {
  const Client& daemon = client();
  const InterruptGuard interrupt;
  const std::string name = Require(daemon.CreateJob(InUtf8(task))).name();
  // If the cancellation fails, so will the watch.
  const std::stop_callback cancel(interrupt.token(), [&] { daemon.CancelJob(name).IgnoreError(); });
  const v1::Job job = Watch(name);
  v1::TaskResult result = Require(ResultOf(job));
  if (job.state() != v1::Job::STATE_CANCELLED && !interrupt.token().stop_requested()) return result;
  if (result.has_solve()) Print(result.solve());
  if (result.has_simulate()) Print(result.simulate());
  if (result.has_compare()) Print(result.compare());
  if (result.has_fleet()) Print(result.fleet());
  if (result.has_import_assets()) Print(result.import_assets());
  throw Failure(absl::CancelledError(name + " was cancelled"));
}

v1::Job Session::Watch(const std::string& name) {
  ProgressBar bar;
  return Require(client().WatchJob(
      name, [&](const v1::Job& job) { bar.Draw(FractionDone(job), ProgressLabel(job)); }));
}

void Session::Warn(const Warnings& warnings) {
  for (const std::string& warning : warnings) {
    if (warned_.insert(warning).second)
      std::fprintf(stderr, "warning: %s\n", Printable(warning).c_str());
  }
}

void Session::Write(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the answer");
  }
}

}  // namespace fettle::cli
