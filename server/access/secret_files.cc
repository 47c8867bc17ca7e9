#include "server/access/secret_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "absl/cleanup/cleanup.h"

namespace fettle::server {
namespace {

constexpr std::size_t kMaxMegabytes = 4;

absl::Status Cannot(std::string_view verb, const std::filesystem::path& path,
                    const std::string& cause = std::generic_category().message(errno)) {
  return absl::InvalidArgumentError(fmt::format("cannot {} {}: {}", verb, path.string(), cause));
}

}  // namespace

absl::StatusOr<std::string> ReadSecretFile(const std::filesystem::path& path) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  if (error) return Cannot("read", path, error.message());
  if (size > kMaxMegabytes * 1'000'000) {
    return Cannot("read", path, fmt::format("past the limit of {} MB", kMaxMegabytes));
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) return Cannot("read", path);
  return std::string(std::istreambuf_iterator<char>(file), {});
}

absl::Status AppendToFile(const std::filesystem::path& path, std::string_view text,
                          Readers readers) {
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC,
                        readers == Readers::kOwner ? 0600 : 0644);
  if (file < 0) return Cannot("write", path);
  const absl::Cleanup close_file = [file] { close(file); };
  errno = ENOSPC;  // The cause of a short write, which sets none.
  if (write(file, text.data(), text.size()) != std::ssize(text)) return Cannot("write", path);
  return absl::OkStatus();
}

}  // namespace fettle::server
