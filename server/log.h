// The daemon's log, on standard error. Thread-safe.

#pragma once

#include <string>
#include <string_view>

namespace fettle::server {

enum class LogLevel { kInfo, kWarning, kError, kOff };
enum class LogFormat { kText, kJson };

// Until this is called, nothing is logged. It also takes over gRPC's and protobuf's own logs.
void StartLog(LogFormat format, LogLevel least);

// One line, whatever `message` holds.
void Log(LogLevel level, std::string_view message);

// `message` as it stands in a line: in printable ASCII, and for JSON in quotes.
std::string EscapeForLog(LogFormat format, std::string_view message);

}  // namespace fettle::server
