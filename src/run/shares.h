/* Dealing a grid of cells out in boxes of about equal size. */
#pragma once

#include "base/box.h"

/* Share `index` of `count`, which may be empty. It depends on nothing else, so all shards agree. `thickness`
 * is that of a cell along each axis; the longest axis is cut first, since that leaves the smallest faces for
 * halos. */
ImageBox share_of(ImageBox cells, const int thickness[BOX_AXES], int index, int count);
