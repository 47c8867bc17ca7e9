// A real daemon, and short ways to speak to it of assets.

#pragma once

#include <fettle/client.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/message_differencer.h>

#include <stdexcept>
#include <string>

#include "tests/support/matchers.h"
#include "tests/support/models.h"
#include "tests/support/process.h"

namespace fettle::testing {

template <typename Message>
Message Parsed(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message))
    throw std::runtime_error(text);
  return message;
}

MATCHER_P(EqualsMessage, expected, expected.ShortDebugString()) {
  *result_listener << arg.ShortDebugString();
  return google::protobuf::util::MessageDifferencer::Equals(arg, expected);
}

// `report` is in protobuf's text format.
inline v1::RecordEventRequest EventOf(const std::string& asset, const std::string& id,
                                      const std::string& report) {
  v1::RecordEventRequest request;
  request.set_asset("assets/" + asset);
  request.set_event_id(id);
  *request.mutable_report() = Parsed<v1::Report>(report);
  return request;
}

// A report's field for a reading of `kWearModel`.
inline std::string Gauge(double reading) {
  return " readings {inspection: 'gauge' reading: " + std::to_string(reading) + "}";
}

inline std::string ModelOf(const std::string& policy) {
  return policy.substr(0, policy.find("/policies/"));
}

struct Plant {
  explicit Plant(std::vector<std::string> flags = {}) : daemon(std::move(flags)) {}

  std::string Solve(const std::string& yaml = kWearModel) const {
    return ValueOf(client.Solve(ValueOf(client.CreateModel(FileRequest(yaml))).name())).policy();
  }

  // `more` is the rest of the request, in the text format.
  absl::StatusOr<v1::Asset> Create(const std::string& id, const std::string& policy,
                                   const std::string& more = "") const {
    auto request = Parsed<v1::CreateAssetRequest>(more);
    request.set_asset_id(id);
    request.set_policy(policy);
    return client.CreateAsset(request);
  }

  absl::StatusOr<v1::Event> Record(const std::string& asset, const std::string& id,
                                   const std::string& report) const {
    return client.RecordEvent(EventOf(asset, id, report));
  }

  absl::StatusOr<v1::MoveAssetsResponse> Move(const std::string& to,
                                              const std::string& more) const {
    auto request = Parsed<v1::MoveAssetsRequest>(more);
    request.set_policy(to);
    return client.MoveAssets(request);
  }

  v1::Asset Show(const std::string& id, const std::string& when = "") const {
    auto request = Parsed<v1::GetAssetRequest>(when);
    request.set_name("assets/" + id);
    return ValueOf(client.GetAsset(request));
  }

  v1::ListEventsResponse History(const std::string& id, v1::ListEventsRequest request = {}) const {
    request.set_parent("assets/" + id);
    return ValueOf(client.ListEvents(request));
  }

  RunningDaemon daemon;
  Client client{daemon.address()};
};

}  // namespace fettle::testing
