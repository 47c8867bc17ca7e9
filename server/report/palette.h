// Colours that stay apart under the common kinds of colour blindness: Okabe and Ito's set for
// categories, and ramps that differ in lightness for amounts.

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace fettle::report {

struct Colour {
  // `share` of the way to the other.
  Colour Towards(Colour other, double share) const {
    std::uint32_t mixed = 0;
    for (const int shift : {0, 8, 16}) {
      const double channel = std::lerp(rgb >> shift & 0xff, other.rgb >> shift & 0xff, share);
      mixed |= static_cast<std::uint32_t>(std::lround(channel)) << shift;
    }
    return {mixed};
  }
  Colour Paler(double share) const { return Towards({0xffffff}, share); }
  bool operator==(const Colour&) const = default;

  std::uint32_t rgb;
};

inline constexpr Colour kInk = {0x1b2733};
inline constexpr Colour kGrey = {0x8d98a3};
inline constexpr Colour kWhite = {0xffffff};
inline constexpr Colour kBlue = {0x0072b2};
inline constexpr Colour kOrange = {0xe69f00};
inline constexpr Colour kGreen = {0x009e73};
inline constexpr Colour kVermilion = {0xd55e00};
inline constexpr Colour kSky = {0x56b4e9};
inline constexpr Colour kPurple = {0xcc79a7};
inline constexpr Colour kYellow = {0xe3d321};

inline constexpr std::array<Colour, 7> kCategories = {kBlue,      kOrange, kGreen, kPurple,
                                                      kVermilion, kYellow, kSky};

// Each gives the colour for a share from 0 to 1.
using Ramp = Colour (*)(double);

inline Colour Through(Colour low, Colour middle, Colour high, double share) {
  share = std::clamp(share, 0.0, 1.0);
  return share < 0.5 ? low.Towards(middle, 2 * share) : middle.Towards(high, 2 * share - 1);
}
inline Colour Blues(double share) { return Through({0xeaf2f9}, {0x5ba3d0}, {0x06305c}, share); }
inline Colour Purples(double share) { return Through({0xebe5f3}, {0xb3a2d0}, {0x58408f}, share); }
inline Colour TwoSided(double share) { return Through({0x7560ab}, {0xedeae4}, {0xeba23f}, share); }

// From sound to worn.
inline Colour Wear(double share) { return Through({0xd3e7f4}, {0xe8a62c}, {0x6b1d00}, share); }

}  // namespace fettle::report
