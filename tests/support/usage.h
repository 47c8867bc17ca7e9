// What a running process takes of the machine.

#pragma once

#include <sys/types.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

namespace fettle::testing {

struct Usage {
  double megabytes;  // In use, and not backed by a file.
  double peak_megabytes;
  double threads;
  double descriptors;
};

inline Usage UsageOf(pid_t process) {
  const std::string folder = "/proc/" + std::to_string(process);
  const auto number = [&](const std::string& key) {
    std::ifstream status(folder + "/status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with(key)) return std::stod(line.substr(key.size()));
    }
    throw std::runtime_error("the process has ended");
  };
  const auto descriptors = std::distance(std::filesystem::directory_iterator(folder + "/fd"), {});
  return {number("RssAnon:") * 1024e-6, number("VmHWM:") * 1024e-6, number("Threads:"),
          static_cast<double>(descriptors)};
}

}  // namespace fettle::testing
