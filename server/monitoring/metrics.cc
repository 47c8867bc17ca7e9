#include "server/monitoring/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <array>
#include <atomic>
#include <list>
#include <utility>
#include <vector>

namespace fettle::server {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Histogram;

constexpr int kCodeCount = static_cast<int>(absl::StatusCode::kUnauthenticated) + 1;
const Histogram::BucketBoundaries kSecondsBuckets = {1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03,
                                                     0.1,  0.3,  1,    3,    10,   30};

// A series is made at its first use, and then found without a lock.
class MethodMeter final : public CallMeter {
 public:
  MethodMeter(std::string method, Family<Counter>& calls, Family<Histogram>& seconds)
      : method_(std::move(method)), calls_(calls), seconds_(seconds) {}

  void Record(absl::StatusCode code, std::chrono::duration<double> taken) override {
    std::atomic<Counter*>& counter = counters_.at(static_cast<int>(code));
    if (counter == nullptr) {
      counter = &calls_.Add({{"method", method_}, {"code", absl::StatusCodeToString(code)}});
    }
    if (histogram_ == nullptr) histogram_ = &seconds_.Add({{"method", method_}}, kSecondsBuckets);
    counter.load()->Increment();
    histogram_.load()->Observe(taken.count());
  }

 private:
  const std::string method_;
  Family<Counter>& calls_;
  Family<Histogram>& seconds_;
  std::array<std::atomic<Counter*>, kCodeCount> counters_{};
  std::atomic<Histogram*> histogram_ = nullptr;
};

// A figure that another part of the daemon keeps.
struct Reading {
  prometheus::MetricFamily family;
  std::function<double()> read;
};

}  // namespace

struct Metrics::Parts {
  prometheus::Registry registry;
  Family<Counter>& calls = prometheus::BuildCounter()
                               .Name("fettle_calls_total")
                               .Help("Calls that have ended, by method and status code.")
                               .Register(registry);
  Family<Histogram>& seconds = prometheus::BuildHistogram()
                                   .Name("fettle_call_seconds")
                                   .Help("How long calls took in the daemon.")
                                   .Register(registry);
  std::list<MethodMeter> meters;
  std::vector<Reading> readings;
};

Metrics::Metrics() : parts_(std::make_unique<Parts>()) {
  prometheus::BuildGauge()
      .Name("fettle_build_info")
      .Help("The daemon's version.")
      .Register(parts_->registry)
      .Add({{"version", FETTLE_VERSION}})
      .Set(1);
}

Metrics::~Metrics() = default;

CallMeter& Metrics::NewCallMeter(const std::string& method) {
  return parts_->meters.emplace_back(method, parts_->calls, parts_->seconds);
}

void Metrics::AddGauge(const std::string& name, const std::string& help,
                       std::function<double()> read) {
  parts_->readings.push_back({{name, help, prometheus::MetricType::Gauge}, std::move(read)});
}

void Metrics::AddCounter(const std::string& name, const std::string& help,
                         std::function<double()> read) {
  parts_->readings.push_back({{name, help, prometheus::MetricType::Counter}, std::move(read)});
}

std::string Metrics::Render() const {
  std::vector<prometheus::MetricFamily> families = parts_->registry.Collect();
  for (const auto& [family, read] : parts_->readings) {
    prometheus::ClientMetric& sample = families.emplace_back(family).metric.emplace_back();
    sample.gauge.value = sample.counter.value = read();
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace fettle::server
