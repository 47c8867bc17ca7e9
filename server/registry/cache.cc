#include "server/registry/cache.h"

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"

namespace fettle::server {

absl::StatusOr<std::shared_ptr<const void>> Cache::Find(
    const std::string& name, absl::FunctionRef<absl::StatusOr<Entry>()> load) {
  if (auto value = Peek(name)) return value;
  {
    std::unique_lock lock(loading_mutex_);
    loaded_.wait(lock, [&] { return !loading_.contains(name); });
    if (auto value = Peek(name)) return value;
    loading_.insert(name);
  }
  const absl::Cleanup done = [&] {
    const std::scoped_lock lock(loading_mutex_);
    loading_.erase(name);
    loaded_.notify_all();
  };
  const std::uint64_t before = erasures();
  FETTLE_ASSIGN_OR_RETURN(const Entry entry, load());
  Put(name, entry, before);
  return entry.value;
}

void Cache::Put(const std::string& name, Entry entry, std::uint64_t erasures_before) {
  std::vector<Entry> taken;
  const std::unique_lock lock(mutex_);
  if ((evicts_ && erasures_ != erasures_before) || slots_.contains(name)) return;
  bytes_ += entry.bytes;
  slots_[name].entry = std::move(entry);
  if (evicts_) MakeRoom(name, taken);
}

void Cache::Erase(const std::string& name) {
  std::vector<Entry> taken;
  const std::string under = name.empty() ? "" : name + "/";
  const std::unique_lock lock(mutex_);
  ++erasures_;
  if (const auto slot = slots_.find(name); slot != slots_.end()) Take(slot, taken);
  auto slot = slots_.lower_bound(under);
  while (slot != slots_.end() && slot->first.starts_with(under)) slot = Take(slot, taken);
}

std::shared_ptr<const void> Cache::Peek(const std::string& name) {
  const std::shared_lock lock(mutex_);
  const auto found = slots_.find(name);
  if (found == slots_.end()) return nullptr;
  // Reading first spares the cores from passing the cache line around.
  if (!found->second.used) found->second.used = true;
  return found->second.entry.value;
}

// The clock algorithm. Three turns clear the marks, and take policies and then their models.
void Cache::MakeRoom(const std::string& spared, std::vector<Entry>& taken) {
  auto slot = slots_.lower_bound(hand_);
  for (std::size_t left = 3 * slots_.size(); left > 0 && bytes_ > capacity_bytes_; --left) {
    if (slot == slots_.end()) slot = slots_.begin();
    const std::string under = slot->first + "/";
    const auto child = slots_.lower_bound(under);
    const bool needed = slot->second.used.exchange(false) || slot->first == spared ||
                        (child != slots_.end() && child->first.starts_with(under));
    slot = needed ? std::next(slot) : Take(slot, taken);
  }
  hand_ = slot == slots_.end() ? "" : slot->first;
}

Cache::Slots::iterator Cache::Take(Slots::iterator slot, std::vector<Entry>& taken) {
  bytes_ -= slot->second.entry.bytes;
  taken.push_back(std::move(slot->second.entry));
  return slots_.erase(slot);
}

}  // namespace fettle::server
