#include "formats/netpbm/header.h"

#include <stdio.h>

#include "formats/codec.h"

static bool is_space(int letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

int netpbm_peek(InputFile *input, Error *error) {
    return input_fill(input, 1, error) && input->available ? *input->next : EOF;
}

/* A comment counts as the line break that ends it. */
static int next_letter(InputFile *input, Error *error) {
    bool in_comment = false;
    for (int letter; (letter = netpbm_peek(input, error)) != EOF;) {
        input_consume(input, 1);
        in_comment = letter == '#' || (in_comment && letter != '\n' && letter != '\r');
        if (!in_comment)
            return letter;
    }
    return EOF;
}

/* Takes the one space after the number too, and leaves it in `*last`. */
static bool read_number(InputFile *input, const char *what, double *number, int *last, Error *error) {
    do
        *last = next_letter(input, error);
    while (is_space(*last));
    for (*number = 0; *last >= '0' && *last <= '9'; *last = next_letter(input, error))
        *number = *number * 10 + (*last - '0');
    if (*last == EOF)
        return fail(error, "%s: " CAUSE_TRUNCATED, input->name);
    return (is_space(*last) && *number > 0) ||
           fail(error, "%s: the PNM header has no valid %s", input->name, what);
}

static bool read_word(InputFile *input, char *word, size_t size, Error *error) {
    int letter;
    size_t length = 0;
    while ((letter = next_letter(input, error)) != EOF && (length == 0 || !is_space(letter)))
        if (!is_space(letter) && length + 1 < size)
            word[length++] = (char)letter;
    word[length] = 0;
    if (letter == '\r' && netpbm_peek(input, error) == '\n')
        input_consume(input, 1);
    return letter != EOF || fail(error, "%s: " CAUSE_TRUNCATED, input->name);
}

static bool read_pam_header(InputFile *input, NetpbmHeader *header, Error *error) {
    static const char *const keys[] = {"WIDTH", "HEIGHT", "DEPTH", "MAXVAL"};
    double *values[] = {&header->width, &header->height, &header->depth, &header->maxval};
    bool is_named = false;
    for (char word[64]; read_word(input, word, sizeof word, error) && strcmp(word, "ENDHDR") != 0;) {
        for (int i = 0; i < 4; i++)
            if (strcmp(word, keys[i]) == 0 && !read_number(input, keys[i], values[i], &(int){0}, error))
                return false;
        is_named |= strcmp(word, "TUPLTYPE") == 0;
        header->has_alpha |= strstr(word, "_ALPHA") != NULL;
        header->is_cmyk |= strncmp(word, "CMYK", 4) == 0;
    }
    for (int i = 0; i < 4 && !error->failed; i++)
        if (*values[i] == 0)
            fail(error, "%s: the PAM header has no %s", input->name, keys[i]);
    header->has_alpha =
        is_named ? header->has_alpha && header->depth > 1 : header->depth == 2 || header->depth == 4;
    return !error->failed;
}

bool netpbm_read_header(InputFile *input, NetpbmHeader *header, Error *error) {
    int kind = input->next[1] - '0', *last = &header->last_letter;
    input_consume(input, 2);
    *header = (NetpbmHeader){.is_ascii = kind <= 3, .is_bitmap = kind == 1 || kind == 4};
    header->depth = kind == 7 ? 0 : kind % 3 == 0 ? 3 : 1;
    header->maxval = header->is_bitmap;
    bool is_read =
        kind == 7 ? read_pam_header(input, header, error)
                  : read_number(input, "width", &header->width, last, error) &&
                        read_number(input, "height", &header->height, last, error) &&
                        (header->is_bitmap || read_number(input, "maxval", &header->maxval, last, error));
    if (is_read && header->maxval > UINT16_MAX)
        return fail(error, "%s: the PNM header's maxval is over 65535", input->name);
    if (is_read && header->depth > MAX_CHANNELS)
        return fail(error, "%s: the PAM header's depth is over the limit of 65,535", input->name);
    return is_read &&
           limits_allow_page(&(Limits){UINT64_MAX}, input->name, header->width, header->height, error);
}

bool netpbm_read_sample(InputFile *input, const NetpbmHeader *header, unsigned *sample, Error *error) {
    int letter;
    do
        letter = next_letter(input, error);
    while (is_space(letter));
    if (letter == EOF)
        return false;
    for (*sample = 0; letter >= '0' && letter <= '9'; letter = next_letter(input, error)) {
        *sample = *sample * 10 + (unsigned)(letter - '0');
        if (*sample > header->maxval)
            return fail(error, "%s: a sample is over the maxval, %g", input->name, header->maxval);
        if (header->is_bitmap)
            return true;
    }
    return letter == EOF || is_space(letter) ||
           fail(error, "%s: a sample is not a whole number", input->name);
}

uint64_t netpbm_row_bytes(const NetpbmHeader *header) {
    uint64_t samples = (uint64_t)header->width * (uint64_t)header->depth;
    return header->is_bitmap ? (samples + 7) / 8 : header->maxval > UINT8_MAX ? 2 * samples : samples;
}
