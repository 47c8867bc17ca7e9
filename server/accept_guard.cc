// gRPC 1.51 stops listening for good after any error from accept4 but EINTR and EAGAIN, and a burst
// of connections can bring one about. Defined in the program, this takes the place of the C
// library's function, and tells gRPC only to try again.

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "server/log.h"

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int accept4(int listener, sockaddr* peer, socklen_t* peer_size, int flags) {
  static std::atomic<bool> was_full = false;
  const int connection = static_cast<int>(syscall(SYS_accept4, listener, peer, peer_size, flags));
  const int error = connection < 0 ? errno : 0;
  const bool full = error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
  if (!was_full.exchange(full) && full) {
    Log(fettle::server::LogLevel::kWarning, "at the limit of open files, so new connections wait");
  }
  // After EAGAIN it waits for the next connection to come, and then takes all that are waiting.
  if (full) errno = EAGAIN;
  if (error == ECONNABORTED || error == EPROTO) errno = EINTR;
  return connection;
}
