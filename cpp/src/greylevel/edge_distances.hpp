// How far each pixel of a region is from its edge.
#pragma once

#include "greylevel/canvas.hpp"

namespace texgeo {

/// Writes along the spans the city-block distance to the nearest pixel outside them: in the slice,
/// or in the `volume`. `distances` is laid out by `frame`, and is 0 around the spans. `parts` is
/// the number of threads to use.
void measure_edge_distances(const Frame& frame, std::span<const PairRun> spans, bool volume,
                            Index parts, std::int16_t* distances);

}  // namespace texgeo
