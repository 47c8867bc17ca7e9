// The one writer of a page. It builds a tree, so text can only ever be text: tags and the names of
// attributes are literals, and there is no way to hand it markup.

#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace pugi {
class xml_document;
struct xml_node_struct;
}  // namespace pugi

namespace fettle::report {

// Of one piece of text. A longer one is cut, and ends in an ellipsis.
inline constexpr std::size_t kMaxTextBytes = 1'000;

// A string that is known when the program is compiled, and so is not a user's.
class Literal {
 public:
  consteval Literal(const char* text) : text_(text) {}  // NOLINT(google-explicit-constructor)
  const char* text() const { return text_; }

 private:
  const char* text_;
};

// A handle to an element of HTML or SVG. It must not outlive its page.
class Element {
 public:
  // Appends a child, and returns it.
  Element Add(Literal tag, std::string_view classes = {}) const;

  // These return the element itself.
  Element Set(Literal name, std::string_view value) const;
  Element Text(std::string_view text) const;

 private:
  friend class Page;
  explicit Element(pugi::xml_node_struct* node) : node_(node) {}

  pugi::xml_node_struct* node_;
};

// A document with the style sheet, and a security policy that admits nothing else.
class Page {
 public:
  explicit Page(std::string_view title);
  ~Page();

  Element body() const { return body_; }
  std::string Html() const;

 private:
  std::unique_ptr<pugi::xml_document> document_;
  Element body_{nullptr};
};

// At most `bytes` of the text, cut between characters, with an ellipsis if any is left out.
std::string Shortened(std::string_view text, std::size_t bytes);

}  // namespace fettle::report
