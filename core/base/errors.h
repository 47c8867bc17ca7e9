// Errors that name the field of the input at fault.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace fettle {

// INVALID_ARGUMENT with the message "`field`: `cause`". The field is a path as the user wrote it,
// such as `actions[1].next.loss.sd`, so that a reader of files can add the line.
absl::Status FieldError(std::string_view field, std::string_view cause);

// The same error, with `parent` put before its path. Keeps the code; OK stays OK.
absl::Status WithinField(std::string_view parent, const absl::Status& status);

// The path that `FieldError` or `WithinField` gave the error, if any.
std::optional<std::string> FieldOf(const absl::Status& status);

// "unknown `kind` 'name'; did you mean 'nearest'?", or the known names where none is near.
std::string UnknownName(std::string_view kind, std::string_view name,
                        std::span<const std::string> known);

// The position of `name` in `known`, or INVALID_ARGUMENT with the text of `UnknownName`.
absl::StatusOr<int> FindName(std::string_view kind, std::string_view name,
                             std::span<const std::string> known);

}  // namespace fettle

#define FETTLE_RETURN_IF_ERROR(expression)                                                    \
  do {                                                                                        \
    if (absl::Status fettle_status = (expression); !fettle_status.ok()) return fettle_status; \
  } while (false)

#define FETTLE_CONCAT_INNER(a, b) a##b
#define FETTLE_CONCAT(a, b) FETTLE_CONCAT_INNER(a, b)
#define FETTLE_ASSIGN_OR_RETURN_INNER(result, target, expression) \
  auto result = (expression);                                     \
  if (!result.ok()) return result.status();                       \
  target = *std::move(result)
#define FETTLE_ASSIGN_OR_RETURN(target, expression) \
  FETTLE_ASSIGN_OR_RETURN_INNER(FETTLE_CONCAT(fettle_result_, __LINE__), target, expression)
