#include "metadata/cmyk.h"

#include <lcms2.h>
#include <string.h>

#include "base/sizes.h"

enum { INKS = 4, BLACK = 3, BATCH = 512 };

bool cmyk_open(CmykConverter *converter, const ImageInfo *info, Blob icc) {
    *converter = (CmykConverter){.type = info->shape.type, .channels = info->shape.channels};
    if (icc.size == 0)
        return true;
    cmsHPROFILE inks = cmsOpenProfileFromMem(icc.data, (cmsUInt32Number)icc.size);
    cmsHPROFILE screen = cmsCreate_sRGBProfile();
    cmsUInt32Number layout = BYTES_SH(sample_size(converter->type)) | EXTRA_SH(converter->channels - INKS);
    /* The cache would be shared between threads. */
    cmsUInt32Number flags = cmsFLAGS_NOCACHE | cmsFLAGS_BLACKPOINTCOMPENSATION | cmsFLAGS_COPY_ALPHA;
    if (inks && screen)
        converter->transform = cmsCreateTransform(inks, layout | COLORSPACE_SH(PT_CMYK) | CHANNELS_SH(INKS),
                                                  screen, layout | COLORSPACE_SH(PT_RGB) | CHANNELS_SH(3),
                                                  INTENT_RELATIVE_COLORIMETRIC, flags);
    if (inks)
        cmsCloseProfile(inks);
    if (screen)
        cmsCloseProfile(screen);
    return converter->transform;
}

void cmyk_close(CmykConverter *converter) {
    if (converter->transform)
        cmsDeleteTransform(converter->transform);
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
            cmsDoTransform(converter->transform, from, batch, (cmsUInt32Number)size);
        else
            convert_plainly(converter, from, batch, size);
        memcpy((char *)pixels + done * out_size, batch, size * out_size);
    }
}
