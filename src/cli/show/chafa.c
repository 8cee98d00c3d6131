#include "cli/show/chafa.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/library.h"

#ifdef HAVE_CHAFA

#include <chafa.h>

// clang-format off
#define EACH_CHAFA_FUNCTION(X) \
    X(chafa_set_n_threads) X(chafa_term_db_get_default) X(chafa_term_db_detect) \
    X(chafa_term_db_get_fallback_info) X(chafa_term_info_have_seq) X(chafa_term_info_supplement) \
    X(chafa_term_info_unref) X(chafa_symbol_map_new) X(chafa_symbol_map_add_by_tags) \
    X(chafa_symbol_map_unref) X(chafa_canvas_config_new) X(chafa_canvas_config_set_geometry) \
    X(chafa_canvas_config_set_cell_geometry) X(chafa_canvas_config_set_canvas_mode) \
    X(chafa_canvas_config_set_pixel_mode) X(chafa_canvas_config_set_symbol_map) \
    X(chafa_canvas_config_set_preprocessing_enabled) X(chafa_canvas_config_unref) X(chafa_canvas_new) \
    X(chafa_canvas_draw_all_pixels) X(chafa_canvas_print) X(chafa_canvas_unref) X(g_string_free) \
    X(g_get_environ) X(g_strfreev)
// clang-format on

typedef struct {
    EACH_CHAFA_FUNCTION(LIBRARY_MEMBER)
} Chafa;

#ifdef LIBCHAFA_SONAME
LOADED_LIBRARY(chafa_library, Chafa, chafa, EACH_CHAFA_FUNCTION, LIBCHAFA_SONAME, "--show");
#else
LINKED_LIBRARY(chafa_library, Chafa, chafa, EACH_CHAFA_FUNCTION);
#endif

bool chafa_load(Error *error) {
    return library_load(&chafa_library, "--show", "it needs Chafa", error);
}

static ChafaPixelMode pixel_mode_of(const ChafaTermInfo *info) {
    if (chafa.chafa_term_info_have_seq(info, CHAFA_TERM_SEQ_BEGIN_KITTY_IMMEDIATE_IMAGE_V1))
        return CHAFA_PIXEL_MODE_KITTY;
    if (chafa.chafa_term_info_have_seq(info, CHAFA_TERM_SEQ_BEGIN_ITERM2_IMAGE))
        return CHAFA_PIXEL_MODE_ITERM2;
    return chafa.chafa_term_info_have_seq(info, CHAFA_TERM_SEQ_BEGIN_SIXELS) ? CHAFA_PIXEL_MODE_SIXELS
                                                                             : CHAFA_PIXEL_MODE_SYMBOLS;
}

/* The first 16 of a terminal's 256 colours follow its theme, so they are left out. */
static ChafaCanvasMode colours_of_text(const ChafaTermInfo *info) {
    const char *said = getenv("COLORTERM");
    bool is_direct = said && (strcmp(said, "truecolor") == 0 || strcmp(said, "24bit") == 0);
    is_direct |= chafa.chafa_term_info_have_seq(info, CHAFA_TERM_SEQ_SET_COLOR_FGBG_DIRECT);
    return is_direct ? CHAFA_CANVAS_MODE_TRUECOLOR : CHAFA_CANVAS_MODE_INDEXED_240;
}

static ChafaCanvas *canvas_for(Terminal terminal, const ChafaTermInfo *info, int width, int height) {
    ChafaCanvasConfig *config = chafa.chafa_canvas_config_new();
    ChafaSymbolMap *symbols = chafa.chafa_symbol_map_new();
    chafa.chafa_symbol_map_add_by_tags(symbols, CHAFA_SYMBOL_TAG_SPACE | CHAFA_SYMBOL_TAG_HALF |
                                                    CHAFA_SYMBOL_TAG_QUAD);
    chafa.chafa_canvas_config_set_symbol_map(config, symbols);
    chafa.chafa_canvas_config_set_geometry(config, width / terminal.cell[0], height / terminal.cell[1]);
    chafa.chafa_canvas_config_set_cell_geometry(config, terminal.cell[0], terminal.cell[1]);
    ChafaPixelMode mode = terminal.is_real ? pixel_mode_of(info) : CHAFA_PIXEL_MODE_SYMBOLS;
    chafa.chafa_canvas_config_set_pixel_mode(config, mode);
    chafa.chafa_canvas_config_set_canvas_mode(
        config, mode == CHAFA_PIXEL_MODE_SYMBOLS ? colours_of_text(info) : CHAFA_CANVAS_MODE_TRUECOLOR);
    chafa.chafa_canvas_config_set_preprocessing_enabled(config, FALSE);
    ChafaCanvas *canvas = chafa.chafa_canvas_new(config);
    chafa.chafa_symbol_map_unref(symbols);
    chafa.chafa_canvas_config_unref(config);
    return canvas;
}

void chafa_draw(Terminal terminal, const uint8_t *pixels, int width, int height) {
    chafa.chafa_set_n_threads(1);
    gchar **environment = chafa.g_get_environ();
    ChafaTermDb *known = chafa.chafa_term_db_get_default();
    ChafaTermInfo *info = chafa.chafa_term_db_detect(known, environment),
                  *usual = chafa.chafa_term_db_get_fallback_info(known);
    ChafaCanvas *canvas = canvas_for(terminal, info, width, height);
    chafa.chafa_term_info_supplement(info, usual);
    chafa.chafa_canvas_draw_all_pixels(canvas, CHAFA_PIXEL_RGBA8_UNASSOCIATED, pixels, width, height,
                                       4 * width);
    GString *text = chafa.chafa_canvas_print(canvas, info);
    fwrite(text->str, 1, text->len, stdout);
    putchar('\n');
    (chafa.g_string_free)(text, TRUE);
    chafa.chafa_canvas_unref(canvas);
    chafa.chafa_term_info_unref(usual);
    chafa.chafa_term_info_unref(info);
    chafa.g_strfreev(environment);
}

#else

bool chafa_load(Error *error) {
    return fail(error, "--show: this build is without Chafa; write a file with -o");
}

void chafa_draw(Terminal terminal, const uint8_t *pixels, int width, int height) {
    (void)terminal, (void)pixels, (void)width, (void)height;
    abort();
}

#endif
