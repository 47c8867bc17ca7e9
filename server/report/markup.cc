#include "server/report/markup.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <pugixml.hpp>
#include <sstream>

#include "server/report/style.h"

namespace fettle::report {
namespace {

// HTML does not unescape a style sheet, so it must hold nothing that the writer would escape.
static_assert(kStyle.find_first_of("<>&") == std::string_view::npos);

// The length of the character at the start if it is a control, or else 0. Those that set the
// direction of writing count too: in a name, they could reverse the figures after it.
std::size_t ControlLength(std::string_view text) {
  const auto byte = [&](std::size_t i) {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
  };
  if (byte(0) < 0x20 || byte(0) == 0x7f) return 1;
  if (byte(0) == 0xc2 && byte(1) >= 0x80 && byte(1) < 0xa0) return 2;
  const bool embeds = byte(1) == 0x80 && byte(2) >= 0xaa && byte(2) <= 0xae;
  const bool isolates = byte(1) == 0x81 && byte(2) >= 0xa6 && byte(2) <= 0xa9;
  return byte(0) == 0xe2 && (embeds || isolates) ? 3 : 0;
}

std::string WithoutControls(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = ControlLength(text);
    plain += length > 0 ? ' ' : text.front();
    text.remove_prefix(length > 0 ? length : 1);
  }
  return plain;
}

std::string SecurityPolicy() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(kStyle.data()), kStyle.size(), digest.data());
  std::array<unsigned char, 2 * SHA256_DIGEST_LENGTH> base64{};
  const int length = EVP_EncodeBlock(base64.data(), digest.data(), digest.size());
  return "default-src 'none'; style-src 'sha256-" +
         std::string(base64.begin(), base64.begin() + length) +
         "'; base-uri 'none'; form-action 'none'";
}

}  // namespace

Element Element::Add(Literal tag, std::string_view classes) const {
  pugi::xml_node child = pugi::xml_node(node_).append_child(tag.text());
  // An element with a child gets an end tag, which HTML needs of all but `meta`.
  if (std::string_view(tag.text()) != "meta") child.append_child(pugi::node_pcdata);
  const Element element(child.internal_object());
  return classes.empty() ? element : element.Set("class", classes);
}

Element Element::Set(Literal name, std::string_view value) const {
  pugi::xml_node(node_).append_attribute(name.text()) = WithoutControls(value).c_str();
  return *this;
}

Element Element::Text(std::string_view text) const {
  pugi::xml_node(node_)
      .append_child(pugi::node_pcdata)
      .set_value(WithoutControls(Shortened(text, kMaxTextBytes)).c_str());
  return *this;
}

Page::Page(std::string_view title) : document_(std::make_unique<pugi::xml_document>()) {
  document_->append_child(pugi::node_doctype).set_value("html");
  const Element html = Element(document_->internal_object()).Add("html").Set("lang", "en");
  const Element head = html.Add("head");
  head.Add("meta").Set("charset", "utf-8");
  head.Add("meta").Set("http-equiv", "Content-Security-Policy").Set("content", SecurityPolicy());
  head.Add("meta").Set("name", "viewport").Set("content", "width=device-width, initial-scale=1");
  head.Add("title").Text(title);
  pugi::xml_node(head.Add("style").node_).text().set(std::string(kStyle).c_str());
  body_ = html.Add("body");
}

Page::~Page() = default;

std::string Page::Html() const {
  std::ostringstream html;
  document_->save(html, "", pugi::format_raw | pugi::format_no_declaration);
  return html.str() + '\n';
}

std::string Shortened(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && (text[bytes] & 0xc0) == 0x80) --bytes;
  return std::string(text.substr(0, bytes)) + "…";
}

}  // namespace fettle::report
