/* Finds a page's skew. Narrow strips of it are slid up and down as a shear would, and summed; where lines are
 * level, that profile changes most sharply from row to row. */
#include <math.h>

#include "nodes/warp.h"

enum { MOST_STRIPS = 160 };

typedef struct {
    float *changes; /* strip by strip: each row's sum, less that of the row above */
    float *profile;
    int strips, strip_width, height, margin;
} Page;

static double sharpness(const Page *page, double degrees) {
    int length = page->height + 2 * page->margin;
    double slope = tan(degrees * M_PI / 180), sum = 0;
    memset(page->profile, 0, length * sizeof *page->profile);
    for (int strip = 0; strip < page->strips; strip++) {
        float *to = page->profile + page->margin +
                    lround(slope * (strip - (page->strips - 1) / 2.0) * page->strip_width);
        const float *from = page->changes + (size_t)strip * page->height;
        for (int y = 0; y < page->height; y++)
            to[y] += from[y];
    }
    for (int y = 0; y < length; y++)
        sum += (double)page->profile[y] * page->profile[y];
    return sum;
}

/* Nearest first, so that a tie turns the page least. */
static double sharpest(const Page *page, double centre, double step, int steps, double limit) {
    double best = centre, most = -1;
    for (int i = 0; i <= 2 * steps; i++) {
        int away = i % 2 ? (i + 1) / 2 : -i / 2;
        double angle = fmin(fmax(centre + step * away, -limit), limit), found = sharpness(page, angle);
        best = found > most ? angle : best;
        most = fmax(found, most);
    }
    return best;
}

double warp_levelling_angle(Graph *graph, const float *samples, int width, int height, double limit) {
    const double coarse_step = 0.2;
    Page page = {.strip_width = ceil_div(width, MOST_STRIPS), .height = height};
    page.strips = width / page.strip_width;
    page.margin = (int)ceil(tan(limit * M_PI / 180) * width / 2) + 1;
    page.changes = graph_alloc(graph, (size_t)page.strips * height, sizeof(float));
    page.profile = graph_alloc(graph, height + 2 * (size_t)page.margin, sizeof(float));
    for (int y = 1; y < height; y++) {
        const float *row = samples + (size_t)y * width;
        for (int strip = 0, x = 0; strip < page.strips; strip++) {
            float change = 0;
            for (int end = x + page.strip_width; x < end; x++)
                change += row[x] - row[x - width];
            page.changes[(size_t)strip * height + y] = isfinite(change) ? change : 0;
        }
    }
    double angle = sharpest(&page, 0, coarse_step, (int)ceil(limit / coarse_step), limit);
    angle = sharpest(&page, angle, coarse_step / 10, 12, limit);
    graph_discard(graph, page.changes);
    graph_discard(graph, page.profile);
    return angle;
}
