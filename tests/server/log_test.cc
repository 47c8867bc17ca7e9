#include "server/log.h"

#include <gtest/gtest.h>

namespace fettle::server {
namespace {

TEST(Log, AUsersTextCannotStartALineOrDriveATerminal) {
  EXPECT_EQ(EscapeForLog(LogFormat::kText, "a\nb\x1b[2J"), R"(a\x0ab\x1b[2J)");
}

TEST(Log, AUsersTextCannotLeaveItsJsonString) {
  EXPECT_EQ(EscapeForLog(LogFormat::kJson, "\",\"x\xff"), R"("\",\"x\\xff")");
}

}  // namespace
}  // namespace fettle::server
