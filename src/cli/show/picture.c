/* Lays the panels of a preview out on one sheet, and draws that. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/help/wording.h"
#include "cli/show/chafa.h"
#include "cli/show/show.h"

enum { SPARE_LINES = 2 }; /* for the caption and the shell's prompt */

typedef struct {
    float low, high;
} Stretch;

Preview show_room(void) {
    Terminal terminal = terminal_find();
    return (Preview){
        {terminal.columns * terminal.cell[0], int_max(terminal.lines - SPARE_LINES, 1) * terminal.cell[1]},
        terminal.cell[0]};
}

/* Of the visible samples in all panels of the group. */
static Stretch stretch_of(const Preview *preview, const Panel *own) {
    if (!own->is_open_ended)
        return (Stretch){0, 1};
    Stretch stretch = {INFINITY, -INFINITY};
    for (const Panel *panel = preview->panels; panel < preview->panels + preview->count; panel++) {
        if (!panel->is_open_ended || panel->scale_group != own->scale_group)
            continue;
        for (size_t i = 0; i < (size_t)panel->width * panel->height * PANEL_CHANNELS; i++) {
            if (i % PANEL_CHANNELS < 3 && panel->pixels[i | 3] > 0 && isfinite(panel->pixels[i])) {
                stretch.low = fminf(stretch.low, panel->pixels[i]);
                stretch.high = fmaxf(stretch.high, panel->pixels[i]);
            }
        }
    }
    return stretch.low <= stretch.high ? stretch : (Stretch){0, 1};
}

static double within_unit(double value) {
    return fmin(fmax(value, 0), 1);
}

/* What is clear shows a chequerboard, and a flat image is mid-gray. */
static void paste(uint8_t *sheet, int sheet_width, int left, int top, const Panel *panel, Stretch stretch,
                  int square) {
    const float *from = panel->pixels;
    for (int y = top; y < top + panel->height; y++) {
        for (int x = left; x < left + panel->width; x++, from += PANEL_CHANNELS) {
            uint8_t *to = sheet + ((size_t)y * sheet_width + x) * PANEL_CHANNELS;
            double alpha = within_unit(from[3]), ground = (x / square + y / square) % 2 ? 0.4 : 0.6;
            for (int channel = 0; channel < 3; channel++) {
                double level = stretch.low < stretch.high ? ((double)from[channel] - stretch.low) /
                                                                ((double)stretch.high - stretch.low)
                                                          : 0.5;
                to[channel] = (uint8_t)lrint(UINT8_MAX * (ground + alpha * (within_unit(level) - ground)));
            }
        }
    }
}

static void put_caption(Terminal terminal, const Preview *preview, const char *name) {
    Phrase caption = {0};
    if (name)
        phrase_add(&caption, "%s", name);
    for (int i = 0; preview->total > preview->count && i < preview->count; i++)
        phrase_add(&caption, "%s%d", i > 0 ? " " : (name ? ": pictures " : "pictures "),
                   preview->panels[i].number);
    if (preview->total > preview->count)
        phrase_add(&caption, " of %d", preview->total);
    Stretch stretch = stretch_of(preview, preview->panels);
    bool shares_scale = preview->panels->is_open_ended;
    for (int i = 1; i < preview->count; i++)
        shares_scale &= preview->panels[i].scale_group == preview->panels->scale_group;
    if (shares_scale)
        phrase_add(&caption, "%sblack %.4g, white %.4g", caption.length ? "; " : "", stretch.low,
                   stretch.high);
    if (caption.length > 0)
        terminal_put_line(terminal, caption.text);
}

bool show_picture(const Preview *preview, const char *name, Error *error) {
    Terminal terminal = terminal_find();
    if (preview->count == 0)
        return true;
    int pitch[2] = {0}, columns = int_min(preview->columns, preview->count);
    for (const Panel *panel = preview->panels; panel < preview->panels + preview->count; panel++) {
        pitch[0] = int_max(pitch[0], panel->width + preview->gap);
        pitch[1] = int_max(pitch[1], panel->height + preview->gap);
    }
    int width = round_up(columns * pitch[0] - preview->gap, terminal.cell[0]);
    int height = round_up(ceil_div(preview->count, columns) * pitch[1] - preview->gap, terminal.cell[1]);
    uint8_t *sheet = calloc((size_t)width * height, PANEL_CHANNELS);
    if (!sheet)
        return fail_memory(error);
    /* A dark blue parts the panels, whatever gray they have. */
    const uint8_t ground[] = {0, 0, preview->count > 1 ? 95 : 0, UINT8_MAX};
    for (size_t i = 0; i < (size_t)width * height; i++)
        memcpy(sheet + i * PANEL_CHANNELS, ground, sizeof ground);
    for (int i = 0; i < preview->count; i++)
        paste(sheet, width, i % columns * pitch[0], i / columns * pitch[1], &preview->panels[i],
              stretch_of(preview, &preview->panels[i]), terminal.cell[1]);
    chafa_draw(terminal, sheet, width, height);
    put_caption(terminal, preview, name);
    free(sheet);
    return true;
}
