// Lays out a report.

#pragma once

#include <functional>
#include <string>

#include "server/report/findings.h"
#include "server/report/markup.h"

namespace fettle::report {

// Returns the HTML, and sets the result's title, summary, sections and warnings. `draw_policy`
// fills the policy's section, if there is a policy.
std::string WritePage(const Findings& findings, const std::function<void(Element)>& draw_policy,
                      v1::ReportResult& result);

}  // namespace fettle::report
