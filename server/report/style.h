// The page's style sheet. A chart stretches to its column while its text keeps its size, so one
// page serves a screen, a phone and paper.

#pragma once

#include <string_view>

namespace fettle::report {

inline constexpr std::string_view kStyle = R"css(
:root { --ink: #1b2733; --soft: #55626f; --rule: #d9dfe5; --wash: #f3f6f9; --accent: #00598c; }
* { box-sizing: border-box; print-color-adjust: exact; }
html { text-size-adjust: 100%; color-scheme: light; }
body {
  max-width: 1000px; margin: 0 auto; padding: 36px 28px 56px; color: var(--ink); background: #fff;
  font: 15px/1.5 -apple-system, "Segoe UI", Roboto, Arial, "Liberation Sans", sans-serif;
  overflow-wrap: anywhere;
}
header { border-top: 5px solid var(--accent); padding-top: 16px; }
header p { margin: 0; color: var(--soft); }
h1 { margin: 2px 0 4px; font-size: 30px; line-height: 1.25; letter-spacing: -0.01em; }
h2 { margin: 0 0 8px; font-size: 21px; line-height: 1.3; break-after: avoid; }
h3 { margin: 24px 0 6px; font-size: 15px; line-height: 1.35; break-after: avoid; }
p { margin: 0 0 10px; }
section { margin-top: 36px; padding-top: 20px; border-top: 1px solid var(--rule); }
.lead { max-width: 50em; break-after: avoid; }
.kicker, .card dt, .warnings h3 {
  font-size: 11.5px; font-weight: 700; letter-spacing: 0.06em; text-transform: uppercase;
}
header .kicker { color: var(--accent); }
.note, figcaption { margin: 8px 0 0; color: var(--soft); font-size: 12.5px; line-height: 1.45; }
.note + .note { margin-top: 2px; }
nav { display: flex; flex-wrap: wrap; gap: 2px 18px; margin-top: 12px; font-size: 13.5px; }
a { color: var(--accent); text-decoration: none; }

#summary { margin-top: 20px; }
.cards {
  display: grid; grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)); gap: 12px;
  margin: 12px 0 16px;
}
.card { padding: 12px 14px; border-radius: 6px; background: var(--wash); break-inside: avoid; }
.card dt { color: var(--soft); }
.card dd { margin: 0; color: var(--soft); font-size: 12.5px; line-height: 1.35; }
.card .figure { margin: 3px 0; color: var(--accent); font-size: 26px; font-weight: 700; }
.card .figure.long { font-size: 18px; }
.facts { display: grid; grid-template-columns: 10.5em minmax(0, 1fr); margin: 0; }
.facts dt, .facts dd { margin: 0; padding: 7px 0; border-top: 1px solid var(--rule); }
.facts dt { padding-right: 14px; font-weight: 600; }
section:not(#summary) .facts { font-size: 13.5px; }
.warnings {
  margin: 16px 0 0; padding: 10px 14px; border-left: 4px solid #e69f00; background: #fdf6e7;
  font-size: 13.5px;
}
.warnings h3 { margin: 0; }
.warnings ul { margin: 4px 0 0; padding-left: 18px; }
.signatures { display: flex; gap: 24px; margin-top: 52px; break-inside: avoid; }
.signatures div {
  flex: 1; padding-top: 4px; border-top: 1px solid var(--ink); color: var(--soft); font-size: 12.5px;
}

.panels {
  display: grid; grid-template-columns: repeat(auto-fit, minmax(max(min(100%, 310px), 40%), 1fr));
  gap: 0 32px;
}
figure { min-width: 0; margin: 0; break-inside: avoid; }
figure h3 { margin: 18px 0 2px; }
.axis-title { color: var(--soft); font-size: 12.5px; line-height: 1.35; }
.axis-title.x { padding-left: 40px; text-align: center; }
.frame { height: 290px; padding: 12px 22px 24px 48px; }
.frame.wide { padding-left: 84px; }
.frame svg { overflow: visible; }
.frame .axes { display: block; width: 100%; height: 100%; }
.frame .clipped { overflow: hidden; }
.frame text { fill: var(--soft); font-size: 12px; }
.frame path { vector-effect: non-scaling-stroke; stroke-linejoin: round; }
.key { display: flex; flex-wrap: wrap; gap: 2px 16px; margin: 8px 0 0; padding: 0; font-size: 12.5px; }
.key li { display: flex; align-items: center; gap: 6px; min-width: 0; }
.key svg { flex: none; }
.ramp { max-width: 420px; margin-top: 8px; padding: 0 22px 0 48px; }
.ramp svg { display: block; width: 100%; height: 32px; overflow: visible; }
.ramp text { fill: var(--soft); font-size: 12px; }

table { width: 100%; margin-top: 6px; border-collapse: collapse; font-size: 13.5px; }
th, td { padding: 6px 14px 6px 0; border-bottom: 1px solid var(--rule); text-align: left; }
th:last-child, td:last-child { padding-right: 0; }
th { border-color: var(--ink); color: var(--soft); font-size: 12px; vertical-align: bottom; }
th, .number { overflow-wrap: normal; }
tr { break-inside: avoid; }
td small { display: block; color: var(--soft); font-size: 12px; font-weight: 400; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
td.number { white-space: nowrap; }
.number + :not(.number) { padding-left: 12px; }
.number:first-child { width: 3em; text-align: left; }
.chosen { font-weight: 700; }
.bar { width: 28%; }
.bar svg { display: block; width: 100%; height: 16px; }

@media screen and (max-width: 640px) {
  body { padding: 16px 14px 40px; }
  h1 { font-size: 24px; }
  .frame { height: 250px; }
  .facts { display: block; }
  .facts dt { padding-bottom: 0; }
  .facts dd { padding-top: 0; border: 0; }
  .stack thead { display: none; }
  .stack, .stack tbody { display: block; }
  .stack tr {
    display: flex; flex-wrap: wrap; gap: 4px 18px; padding: 8px 0; border-top: 1px solid var(--rule);
  }
  .stack tr td:nth-child(n) { padding: 0; border: 0; text-align: left; white-space: normal; }
  .stack td:empty { display: none; }
  .stack td:first-child, .stack .bar { width: 100%; font-weight: 600; }
  .stack td.number:first-child { width: 1.5em; }
  .stack td[data-label]::before {
    content: attr(data-label); display: block; color: var(--soft); font-size: 11px; font-weight: 400;
  }
}
@page { margin: 16mm 14mm; }
@media print {
  body { max-width: none; padding: 0; font-size: 13px; }
  nav { display: none; }
  #summary { break-after: page; }
  #summary + section { margin-top: 0; border: 0; }
  .frame { height: 220px; }
  .cards { grid-template-columns: repeat(auto-fit, minmax(110px, 1fr)); gap: 8px; }
  .card { padding: 10px; }
  .card dt { font-size: 10px; letter-spacing: 0.02em; }
  .card .figure { font-size: 21px; }
  table { font-size: 12px; }
}
)css";

}  // namespace fettle::report
