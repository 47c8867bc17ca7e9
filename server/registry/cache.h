// The models and policies that are ready in memory.

#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace fettle::server {

// Thread-safe. Its lock is held only to find or file an entry, never while one is loaded, used or
// freed. An entry named "a/b" keeps the one named "a" in memory, so "a" stays while "a/b" does.
class Cache {
 public:
  struct Entry {
    std::shared_ptr<const void> value;
    std::size_t bytes = 0;
  };

  // If it `evicts`, what has not been used lately makes way once it is past `capacity_bytes`.
  Cache(std::size_t capacity_bytes, bool evicts)
      : capacity_bytes_(capacity_bytes), evicts_(evicts) {}

  // Those who miss the same name at once share one load.
  absl::StatusOr<std::shared_ptr<const void>> Find(const std::string& name,
                                                   absl::FunctionRef<absl::StatusOr<Entry>()> load);

  // To be noted before the store is read. `Put` then knows if the entry may have been deleted.
  std::uint64_t erasures() const { return erasures_; }
  void Put(const std::string& name, Entry entry, std::uint64_t erasures_before);

  // Erases `name` and all under it; the empty name stands for everything.
  void Erase(const std::string& name);

  std::size_t bytes() const { return bytes_; }

 private:
  struct Slot {
    Entry entry;
    std::atomic<bool> used = true;
  };
  using Slots = std::map<std::string, Slot>;

  std::shared_ptr<const void> Peek(const std::string& name);

  // These need the lock. What they take out is freed by the caller, after it.
  void MakeRoom(const std::string& spared, std::vector<Entry>& taken);
  Slots::iterator Take(Slots::iterator slot, std::vector<Entry>& taken);

  const std::size_t capacity_bytes_;
  const bool evicts_;
  std::shared_mutex mutex_;
  Slots slots_;
  std::string hand_;  // Where the search for an unused entry goes on.
  std::atomic<std::size_t> bytes_ = 0;
  std::atomic<std::uint64_t> erasures_ = 0;

  std::mutex loading_mutex_;
  std::condition_variable loaded_;
  std::set<std::string> loading_;
};

}  // namespace fettle::server
