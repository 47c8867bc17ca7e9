#include "server/access/caller.h"

#include <fmt/core.h>

#include <utility>

#include "server/log.h"

namespace fettle::server {
namespace {

thread_local std::string current_caller(kAnonymous);

}  // namespace

const std::string& CurrentCaller() { return current_caller; }

CallerScope::CallerScope(std::string name)
    : outer_(std::exchange(current_caller, std::move(name))) {}

CallerScope::~CallerScope() { current_caller = std::move(outer_); }

void LogChange(std::string_view change, std::string_view caller) {
  Log(LogLevel::kInfo, fmt::format("{} {}", caller, change));
}

}  // namespace fettle::server
