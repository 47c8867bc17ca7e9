#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "fettle/client.h"

namespace fettle {
namespace {

// The daemon takes no more, and a device or a pipe may never end.
constexpr std::size_t kMaxFileMegabytes = 256;

absl::Status ReadFile(const std::filesystem::path& path, v1::File& file) {
  file.set_name(path.filename());
  std::string& content = *file.mutable_content();
  std::ifstream stream(path, std::ios::binary);
  std::array<char, 1 << 16> block{};
  while (stream.read(block.data(), block.size()).gcount() > 0) {
    content.append(block.data(), stream.gcount());
    if (content.size() > kMaxFileMegabytes * 1'000'000) {
      return absl::InvalidArgumentError(
          absl::StrCat(path.string(), " is past the limit of ", kMaxFileMegabytes, " MB"));
    }
  }
  if (stream.eof()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("cannot read ", path.string(), ": ", std::generic_category().message(errno)));
}

}  // namespace

absl::StatusOr<v1::FileSet> ReadModelFiles(const std::filesystem::path& path) {
  v1::FileSet files;
  if (absl::Status status = ReadFile(path, *files.add_files()); !status.ok()) return status;
  return files;
}

}  // namespace fettle
