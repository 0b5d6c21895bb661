// The parts that a recipe can name. recipes.cpp lists their names and sizes.
#pragma once

#include "descriptors/descriptor.hpp"
#include "descriptors/prepared.hpp"
#include "descriptors/pyramid.hpp"

namespace texgeo {

/// The pyramids of a prepared image, which its parts share.
struct Pyramids {
  explicit Pyramids(const PreparedImage& image)
      : image(image), grey(image.grey), opponents(image.opponents.begin(), image.opponents.end()) {}

  const PreparedImage& image;
  Pyramid grey;
  std::deque<Pyramid> opponents;
};

/// The levels that are described. One more serves as their context.
inline constexpr Index pyramid_levels = 4;

void add_neighbourhoods(Pyramids& pyramids, Descriptor& out);
void add_energies(Pyramids& pyramids, Descriptor& out);
void add_ratios(Pyramids& pyramids, Descriptor& out);
void add_tails(Pyramids& pyramids, Descriptor& out);
void add_orientation(Pyramids& pyramids, Descriptor& out);
void add_modulation(Pyramids& pyramids, Descriptor& out);
void add_colour(Pyramids& pyramids, Descriptor& out);
void add_colour_texture(Pyramids& pyramids, Descriptor& out);

void add_bands(const PreparedImage& image, Descriptor& out);
void add_patterns(const PreparedImage& image, Descriptor& out);
void add_derivatives(const PreparedImage& image, Descriptor& out);
void add_colour_moments(const PreparedImage& image, Descriptor& out);

}  // namespace texgeo
