#pragma once

#include "engine/graph.h"
#include "simd/pointwise.h"

/* What is certain of a step's results, given its inputs. */
Bounds point_bounds(PointStep step, PointConstants constants, const Input *inputs, int count);
