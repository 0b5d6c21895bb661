// The channels of an image, one by one.
#pragma once

#include "texgeo/image.hpp"

namespace texgeo {

/// One channel as a grey image. It does not leave out the transparent pixels.
inline Image band_of(Image image, Index channel) {
  visit(image.type, [&](auto zero) {
    image.data = static_cast<const decltype(zero)*>(image.data) + channel * image.channel_stride;
  });
  image.channels = 1;
  return image;
}

}  // namespace texgeo
