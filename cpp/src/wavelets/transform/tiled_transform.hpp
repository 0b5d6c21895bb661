// The stationary transform of any rectangle of an image.
#pragma once

#include <vector>

#include "images/extend.hpp"
#include "texgeo/wavelet.hpp"

namespace texgeo {

void check_transform(const Transform& transform);

/// How far the coarsest subband's filter reaches, in pixels, over both sides.
Index support(const Transform& transform);

/// Cuts rows × cols into nearly equal tiles that fit the cache. They depend on the sizes alone.
std::vector<Rect> cut_tiles(Index rows, Index cols, const Transform& transform);

/// A rough cost of transforming one pixel, in nanoseconds.
double transform_cost(const Transform& transform);

/// Writes rectangle `tile` of each subband whose pointer is not null, with rows `stride` apart.
/// Each value is the same whichever tile holds it. The plane must have no gaps. Details of level
/// j, from 1, that are no larger than noise · 2^j become 0.
template <class T>
void transform_tile(const Plane<T>& plane, const Transform& transform, const Rect& tile,
                    std::span<T* const> subbands, Index stride, T noise);

}  // namespace texgeo
