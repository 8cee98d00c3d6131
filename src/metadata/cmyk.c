#include "metadata/cmyk.h"

#include <string.h>

#include "base/sizes.h"
#include "metadata/profile.h"

enum { INKS = 4, BLACK = 3, BATCH = 512 };

bool cmyk_open(CmykConverter *converter, const ImageInfo *info, Blob icc) {
    *converter = (CmykConverter){.type = info->shape.type, .channels = info->shape.channels};
    if (icc.size == 0)
        return true;
    converter->transform =
        profile_link(icc, COLOUR_CMYK, (Blob){0}, COLOUR_RGB, converter->type, converter->channels - INKS);
    return converter->transform;
}

void cmyk_close(CmykConverter *converter) {
    profile_link_free(converter->transform);
    *converter = (CmykConverter){0};
}

/* Each ink, and black, lets through its share of the light. */
static void convert_plainly(const CmykConverter *converter, const void *from, void *to, size_t count) {
    bool wide = converter->type == SAMPLE_U16;
    uint32_t white = wide ? UINT16_MAX : UINT8_MAX;
    size_t channels = (size_t)converter->channels;
    for (size_t i = 0; i < count; i++) {
        uint32_t in[INKS + 1] = {0};
        for (size_t c = 0; c < channels; c++)
            in[c] =
                wide ? ((const uint16_t *)from)[i * channels + c] : ((const uint8_t *)from)[i * channels + c];
        for (size_t c = 0; c < channels - 1; c++) {
            uint32_t value =
                c < BLACK ? ((white - in[c]) * (white - in[BLACK]) + white / 2) / white : in[INKS];
            if (wide)
                ((uint16_t *)to)[i * (channels - 1) + c] = (uint16_t)value;
            else
                ((uint8_t *)to)[i * (channels - 1) + c] = (uint8_t)value;
        }
    }
}

void cmyk_to_rgb(const CmykConverter *converter, void *pixels, size_t count) {
    size_t sample = sample_size(converter->type);
    size_t in_size = (size_t)converter->channels * sample, out_size = in_size - sample;
    for (size_t done = 0; done < count; done += BATCH) {
        uint16_t batch[BATCH * INKS];
        size_t size = size_min(BATCH, count - done);
        const char *from = (const char *)pixels + done * in_size;
        if (converter->transform)
            profile_link_apply(converter->transform, from, batch, size);
        else
            convert_plainly(converter, from, batch, size);
        memcpy((char *)pixels + done * out_size, batch, size * out_size);
    }
}
