/* Something that a file has, and that its result will not. Whoever notices it reports it with its kind, and
 * goes on; run/losses.c alone decides whether that passes, warns or fails. */
#pragma once

#include "base/error.h"

typedef enum {
    LOSS_OF_NOTES,     /* text and tags about the picture, which is what --strip drops */
    LOSS_OF_EXTRAS,    /* a gain map, a further picture, a profile, a scale or a georeference */
    LOSS_OF_CONTENT,   /* frames, arrays, series, layers or masks that are not read, or digits of samples */
    LOSS_OF_ANIMATION, /* all frames of an animation but its first */
    LOSS_OF_QUALITY,   /* by coding the pixels again, more coarsely than the file had them */
    LOSS_OF_SERIES,    /* what a file holds beside the image that was asked for */
    LOSS_OF_MEANING,   /* something without which the result would look right and be wrong */
} LossKind;

typedef struct {
    LossKind kind;
    const char *file;
    const char *what;    /* follows "dropped" or "would lose", as "its HDR gain map" does */
    const char *way_out; /* such as "give -q N", where the kind's usual advice would not help; or NULL */
} Loss;

/* Where losses go. `judge` is called from any thread, and is NULL where only a file's samples matter. */
typedef struct {
    void (*judge)(void *context, const Loss *loss);
    void *context;
} Losses;

/* The formatted text is the loss's `what`. */
void loss_report(const Losses *losses, LossKind kind, const char *file, const char *format, ...)
    PRINTF_LIKE(4, 5);
void loss_submit(const Losses *losses, Loss loss);
