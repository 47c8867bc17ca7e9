// The commands. Each prints its answer, or throws a `Failure`.

#pragma once

namespace fettle::cli {

struct Arguments;
class Session;

using Command = void (*)(const Arguments&, Session&);

void Check(const Arguments& arguments, Session& session);
void Export(const Arguments& arguments, Session& session);
void Solve(const Arguments& arguments, Session& session);
void Simulate(const Arguments& arguments, Session& session);
void Abstract(const Arguments& arguments, Session& session);
void Query(const Arguments& arguments, Session& session);
void Update(const Arguments& arguments, Session& session);

void CreateModel(const Arguments& arguments, Session& session);
void ListModels(const Arguments& arguments, Session& session);
void ShowModel(const Arguments& arguments, Session& session);
void DeleteModel(const Arguments& arguments, Session& session);

void ListPolicies(const Arguments& arguments, Session& session);
void ShowPolicy(const Arguments& arguments, Session& session);
void ExportPolicy(const Arguments& arguments, Session& session);
void DeletePolicy(const Arguments& arguments, Session& session);

void ListJobs(const Arguments& arguments, Session& session);
void ShowJob(const Arguments& arguments, Session& session);
void WatchJob(const Arguments& arguments, Session& session);
void CancelJob(const Arguments& arguments, Session& session);
void DeleteJob(const Arguments& arguments, Session& session);

void CreateAsset(const Arguments& arguments, Session& session);
void RecordEvent(const Arguments& arguments, Session& session);
void ShowAsset(const Arguments& arguments, Session& session);
void ListAssets(const Arguments& arguments, Session& session);
void LabelAsset(const Arguments& arguments, Session& session);
void DeleteAsset(const Arguments& arguments, Session& session);
void ShowHistory(const Arguments& arguments, Session& session);
void WatchAssets(const Arguments& arguments, Session& session);
void MoveAssets(const Arguments& arguments, Session& session);

}  // namespace fettle::cli
