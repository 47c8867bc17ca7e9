#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <list>
#include <memory>
#include <random>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "fettle/client.h"

namespace fettle {
namespace {

// The daemon takes no more, and a device or a pipe may never end.
constexpr std::size_t kMaxFileMegabytes = 256;
constexpr std::size_t kHugePage = 2 << 20;

absl::Status ReadInto(const std::filesystem::path& path, v1::File& file) {
  file.set_name(path.filename());
  std::string& content = *file.mutable_content();
  std::ifstream stream(path, std::ios::binary);
  std::error_code no_size;
  const std::uintmax_t size = std::filesystem::file_size(path, no_size);
  if (size <= kMaxFileMegabytes * 1'000'000) content.reserve(size);
  // Page faults would take longer than the reading.
  void* start = content.data();
  std::size_t room = content.capacity();
  if (std::align(kHugePage, kHugePage, start, room) != nullptr) madvise(start, room, MADV_HUGEPAGE);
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

std::vector<std::filesystem::path> SiblingsOf(const std::filesystem::path& path) {
  const auto beside = [&](const std::string& suffix) {
    return path.parent_path() / (path.stem().string() + suffix);
  };
  const auto exists = [&](const std::string& suffix) {
    std::error_code unknown;
    return std::filesystem::exists(beside(suffix), unknown);
  };
  std::vector<std::filesystem::path> siblings;
  const auto add = [&](const std::string& suffix) {
    if (exists(suffix)) siblings.push_back(beside(suffix));
    return exists(suffix);
  };
  if (!add(".pctl")) add(".props");
  if (absl::AsciiStrToLower(path.extension().string()) != ".tra") return siblings;
  add(".lab");
  // PRISM numbers the files of several reward structures from 1. A numbered .tra has its own.
  for (int number = 0; number == 0 || !exists(absl::StrCat(number, ".tra")); ++number) {
    const std::string digits = number == 0 ? "" : absl::StrCat(number);
    const bool of_states = add(digits + ".srew");
    const bool found = add(digits + ".trew") || of_states;
    if (found == (number == 0)) break;
  }
  return siblings;
}

// A file left by an older model, or the user's own, would be read as a part of the new one.
absl::Status RefuseStrays(const v1::FileSet& files, const std::filesystem::path& main) {
  const std::string ending = absl::AsciiStrToLower(main.extension().string());
  if (ending != ".tra" && ending != ".drn" && ending != ".txt") return absl::OkStatus();
  for (const std::filesystem::path& sibling : SiblingsOf(main)) {
    const auto is_it = [&](const v1::File& file) { return file.name() == sibling.filename(); };
    if (std::ranges::any_of(files.files(), is_it)) continue;
    return absl::AlreadyExistsError(absl::StrCat(sibling.string(), " would be read as a part of ",
                                                 main.string(), "; move it, or use another name"));
  }
  return absl::OkStatus();
}

// A file that takes its name only once it is whole.
class Draft {
 public:
  explicit Draft(std::filesystem::path path) : path_(std::move(path)) {}
  ~Draft() {
    if (std::error_code gone; !draft_.empty()) std::filesystem::remove(draft_, gone);
  }

  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  absl::Status Write(const std::string& content) {
    std::error_code error;
    const std::filesystem::file_status old = std::filesystem::status(path_, error);
    // A link stays a link, and a device or a pipe is written to, never replaced.
    if (is_regular_file(old)) path_ = std::filesystem::canonical(path_);
    if (is_regular_file(old) || !exists(old)) {
      draft_ = path_.parent_path() / absl::StrCat(".fettle-", std::random_device()());
    }
    std::ofstream stream(draft_.empty() ? path_ : draft_, std::ios::binary);
    if (stream && is_regular_file(old)) permissions(draft_, old.permissions(), error);
    stream << content;
    stream.close();
    return stream ? absl::OkStatus() : Fault();
  }

  absl::Status Publish() {
    return draft_.empty() || std::rename(draft_.c_str(), path_.c_str()) == 0 ? absl::OkStatus()
                                                                             : Fault();
  }

 private:
  absl::Status Fault() const {
    return absl::InvalidArgumentError(absl::StrCat("cannot write ", path_.string(), ": ",
                                                   std::generic_category().message(errno)));
  }

  std::filesystem::path path_;
  std::filesystem::path draft_;
};

}  // namespace

absl::StatusOr<v1::File> ReadFile(const std::filesystem::path& path) {
  v1::File file;
  absl::Status status = ReadInto(path, file);
  if (!status.ok()) return status;
  return file;
}

absl::StatusOr<v1::FileSet> ReadModelFiles(const std::filesystem::path& path) {
  v1::FileSet files;
  absl::Status status = ReadInto(path, *files.add_files());
  for (const auto& sibling : SiblingsOf(path)) status.Update(ReadInto(sibling, *files.add_files()));
  if (!status.ok()) return status;
  return files;
}

absl::Status WriteModelFiles(const v1::FileSet& files, const std::filesystem::path& folder,
                             bool replace) {
  const auto path_of = [&](const v1::File& file) {
    return folder / std::filesystem::path(file.name()).filename();
  };
  for (const v1::File& file : files.files()) {
    if (std::error_code unknown; !replace && std::filesystem::exists(path_of(file), unknown)) {
      return absl::AlreadyExistsError(absl::StrCat(path_of(file).string(), " exists already"));
    }
  }
  std::list<Draft> drafts;
  absl::Status status;
  if (!files.files().empty()) status = RefuseStrays(files, path_of(files.files(0)));
  for (const v1::File& file : files.files()) {
    if (status.ok()) status = drafts.emplace_back(path_of(file)).Write(file.content());
  }
  for (Draft& draft : drafts) {
    if (status.ok()) status = draft.Publish();
  }
  return status;
}

}  // namespace fettle
