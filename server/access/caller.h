// Who makes the call that a thread is serving, and the log of what they change.

#pragma once

#include <string>
#include <string_view>

namespace fettle::server {

// Every caller's name when the daemon has no list of callers.
inline constexpr std::string_view kAnonymous = "anonymous";

// The caller's name on a handler's own thread, and `kAnonymous` on any other. Work that is handed
// to another thread must take a copy along.
const std::string& CurrentCaller();

// Makes `name` this thread's `CurrentCaller` while it lives.
class CallerScope {
 public:
  explicit CallerScope(std::string name);
  ~CallerScope();

  CallerScope(const CallerScope&) = delete;
  CallerScope& operator=(const CallerScope&) = delete;

 private:
  std::string outer_;
};

// Logs "`caller` `change`", as in "alice deleted models/3f2a". Call it once the change is durable.
void LogChange(std::string_view change, std::string_view caller = CurrentCaller());

}  // namespace fettle::server
