#include "server/log.h"

#include <fmt/core.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>
#include <grpc/support/log.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <memory>

#include "absl/strings/ascii.h"

namespace fettle::server {
namespace {

// Never destroyed, since gRPC's threads may log while the process exits.
spdlog::logger* logger = nullptr;
LogFormat log_format = LogFormat::kText;

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  switch (level) {
    case LogLevel::kInfo:
      return spdlog::level::info;
    case LogLevel::kWarning:
      return spdlog::level::warn;
    case LogLevel::kError:
      return spdlog::level::err;
    case LogLevel::kOff:
      break;
  }
  return spdlog::level::off;
}

}  // namespace

void StartLog(LogFormat format, LogLevel least) {
  log_format = format;
  logger = new spdlog::logger("fettled", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_level(ToSpdlog(least));
  logger->set_pattern(format == LogFormat::kJson
                          ? R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l","message":%v})"
                          : "%Y-%m-%dT%T.%eZ %l %v",
                      spdlog::pattern_time_type::utc);
  gpr_set_log_function([](gpr_log_func_args* entry) { Log(LogLevel::kWarning, entry->message); });
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel /*level*/, const char* /*file*/, int /*line*/,
         const std::string& message) { Log(LogLevel::kWarning, message); });
}

void Log(LogLevel level, std::string_view message) {
  if (logger == nullptr || !logger->should_log(ToSpdlog(level))) return;
  logger->log(ToSpdlog(level), EscapeForLog(log_format, message));
}

std::string EscapeForLog(LogFormat format, std::string_view message) {
  std::string ascii;
  for (const unsigned char byte : message) {
    ascii += absl::ascii_isprint(byte) ? std::string(1, byte) : fmt::format("\\x{:02x}", byte);
  }
  if (format == LogFormat::kText) return ascii;
  google::protobuf::Value value;
  value.set_string_value(ascii);
  std::string json;
  google::protobuf::util::MessageToJsonString(value, &json);  // Cannot fail on ASCII.
  return json;
}

}  // namespace fettle::server
