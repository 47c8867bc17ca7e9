// The daemon's figures, for Prometheus. No label holds a user's text.

#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/status.h"

namespace fettle::server {

// Counts and times the calls of one method. Thread-safe.
class CallMeter {
 public:
  virtual ~CallMeter() = default;
  virtual void Record(absl::StatusCode code, std::chrono::duration<double> taken) = 0;
};

// Meters, gauges and counters are added from one thread, before the first `Render`.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  CallMeter& NewCallMeter(const std::string& method);
  // `read` is called at each `Render`.
  void AddGauge(const std::string& name, const std::string& help, std::function<double()> read);
  void AddCounter(const std::string& name, const std::string& help, std::function<double()> read);

  // In Prometheus's text format. Thread-safe.
  std::string Render() const;

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace fettle::server
