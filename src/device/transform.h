/* A weighted sum through the Fourier transform of a whole box, in passes through global memory. */
#pragma once

#include "device/control.h"

/* Sizes the transform for the island's boxes, and counts its calls. Returns the most words that it writes. */
size_t transform_plan(Island *island, Sweep *sweep);
/* Adds the calls that come before the sweep's own, and tells `header` where they leave the sums. */
void transform_write(Control *control, const Sweep *sweep, Header *header);
