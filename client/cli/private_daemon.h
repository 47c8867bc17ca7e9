// A daemon for one command. It serves one end of a socket pair, so it has no address and leaves
// nothing on disk, and the kernel kills it when this process dies.

#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace fettle::cli {

class PrivateDaemon {
 public:
  // Starts the `fettled` beside this program. Call it on the main thread, before any other starts.
  explicit PrivateDaemon(std::vector<std::string> flags);
  ~PrivateDaemon();

  PrivateDaemon(const PrivateDaemon&) = delete;
  PrivateDaemon& operator=(const PrivateDaemon&) = delete;

  // This end of the pair, for the caller to take over.
  int socket() const { return socket_; }

 private:
  pid_t process_ = 0;
  int socket_ = -1;
};

}  // namespace fettle::cli
