#include "cli/escape.h"

#include <pthread.h>
#include <string.h>
#include <wchar.h>

#include "os/system.h"

enum { NOT_UNICODE = -1, LAST_CODE_POINT = 0x10FFFF };

typedef struct {
    int code;
    size_t bytes;
    int columns; /* negative if it must not reach a terminal */
} Character;

static locale_t utf8;

static void load_utf8(void) {
    utf8 = system_utf8_locale();
}

/* These reorder the text around them. */
static bool is_direction_control(int code) {
    return (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

static Character decode(const char *text, const char *end) {
    unsigned char first = (unsigned char)*text;
    if (first < 0x80)
        return (Character){first, 1, first < ' ' || first == 0x7F ? -1 : 1};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8);
    locale_t previous = uselocale(utf8);
    Character character = {NOT_UNICODE, 1, -1};
    wchar_t code;
    size_t bytes = mbrtowc(&code, text, (size_t)(end - text), &(mbstate_t){0});
    if (bytes <= 4 && code <= LAST_CODE_POINT)
        character = (Character){(int)code, bytes, is_direction_control((int)code) ? -1 : wcwidth(code)};
    uselocale(previous);
    return character;
}

Glyph glyph_at(const char *text, const char *end) {
    Character character = decode(text, end);
    Glyph glyph = {character.bytes, character.columns, .code = character.code};
    if (character.columns >= 0) {
        memcpy(glyph.shown, text, character.bytes);
        return glyph;
    }
    glyph.columns = 0;
    for (size_t i = 0; i < character.bytes; i++)
        glyph.columns +=
            snprintf(glyph.shown + glyph.columns, sizeof "\\xff", "\\x%02x", (unsigned char)text[i]);
    return glyph;
}

void put_safely(FILE *out, const char *text) {
    for (const char *end = text + strlen(text); text < end;) {
        Glyph glyph = glyph_at(text, end);
        fputs(glyph.shown, out);
        text += glyph.bytes;
    }
}

void put_json_string(FILE *out, const char *text) {
    fputc('"', out);
    for (const char *end = text + strlen(text); text < end;) {
        Character character = decode(text, end);
        if (character.code == '"' || character.code == '\\')
            fprintf(out, "\\%c", character.code);
        else if (character.columns < 0 && character.code <= 0xFFFF)
            fprintf(out, "\\u%04x", character.code == NOT_UNICODE ? 0xFFFD : character.code);
        else
            fwrite(text, 1, character.bytes, out);
        text += character.bytes;
    }
    fputc('"', out);
}
