// The commands that list, show and delete what a daemon holds.

#include <algorithm>
#include <utility>

#include "client/cli/commands.h"
#include "client/cli/failure.h"
#include "client/cli/session.h"

namespace fettle::cli {
namespace {

template <typename Resources>
void SortOldestFirst(Resources& resources) {
  const auto time = [](const auto* resource) {
    return std::pair(resource->create_time().seconds(), resource->create_time().nanos());
  };
  std::sort(resources.pointer_begin(), resources.pointer_end(),
            [&](const auto* a, const auto* b) { return time(a) < time(b); });
}

}  // namespace

void ListModels(const Arguments& /*arguments*/, Session& session) {
  v1::ListModelsResponse list = Require(session.server().ListModels());
  SortOldestFirst(*list.mutable_models());
  session.Print(list);
}

void ShowModel(const Arguments& arguments, Session& session) {
  session.Print(Require(session.server().GetModel(arguments.subject)));
}

void DeleteModel(const Arguments& arguments, Session& session) {
  Require(session.server().DeleteModel(arguments.subject, arguments.force));
  session.Print(google::protobuf::Empty());
}

void ListPolicies(const Arguments& arguments, Session& session) {
  v1::ListPoliciesResponse list = Require(session.server().ListPolicies(arguments.subject));
  SortOldestFirst(*list.mutable_policies());
  session.Print(list);
}

void ShowPolicy(const Arguments& arguments, Session& session) {
  session.Print(Require(session.server().GetPolicy(arguments.subject)));
}

void DeletePolicy(const Arguments& arguments, Session& session) {
  Require(session.server().DeletePolicy(arguments.subject));
  session.Print(google::protobuf::Empty());
}

void ListJobs(const Arguments& /*arguments*/, Session& session) {
  v1::ListJobsResponse list = Require(session.server().ListJobs());
  SortOldestFirst(*list.mutable_jobs());
  session.Print(list);
}

void ShowJob(const Arguments& arguments, Session& session) {
  session.Print(Require(session.server().GetJob(arguments.subject)));
}

void WatchJob(const Arguments& arguments, Session& session) {
  session.server();
  const v1::Job job = session.Watch(arguments.subject);
  session.Print(job);
  if (job.state() != v1::Job::STATE_SUCCEEDED) {
    throw Failure(absl::AbortedError(job.name() + " did not succeed"));
  }
}

void CancelJob(const Arguments& arguments, Session& session) {
  session.Print(Require(session.server().CancelJob(arguments.subject)));
}

void DeleteJob(const Arguments& arguments, Session& session) {
  Require(session.server().DeleteJob(arguments.subject));
  session.Print(google::protobuf::Empty());
}

}  // namespace fettle::cli
