#include "base/limits.h"

#include <inttypes.h>
#include <math.h>

bool limits_allow_page(const Limits *limits, const char *what, double width, double height, Error *error) {
    if (width > MAX_SIDE || height > MAX_SIDE)
        return fail_as(error, ERROR_OVER_LIMIT, "%s: %.0fx%.0f is over the limit of 1,000,000 pixels a side",
                       what, width, height);
    if (width * height > (double)limits->pixels)
        return fail_as(error, ERROR_OVER_LIMIT,
                       "%s: %.0fx%.0f is over the limit of %" PRIu64 " pixels a page (--max-pixels)", what,
                       width, height, limits->pixels);
    return true;
}

bool limits_allow_memory(const Limits *limits, const char *what, size_t bytes, Error *error) {
    const double megabyte = 1 << 20;
    if (bytes <= limits->memory && bytes != SIZE_MAX)
        return true;
    return fail_as(error, ERROR_OVER_LIMIT,
                   "%s: needs %.1f MB of memory, over the limit of %.1f MB (--max-memory)", what,
                   ceil((double)bytes / megabyte * 10) / 10, (double)limits->memory / megabyte);
}
