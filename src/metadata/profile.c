#include "metadata/profile.h"

#include <lcms2.h>
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "os/library.h"

// clang-format off
#define EACH_LCMS_FUNCTION(X) \
    X(cmsBuildParametricToneCurve) X(cmsCloseProfile) X(cmsCreateGrayProfile) X(cmsCreateRGBProfile) \
    X(cmsCreateTransform) X(cmsCreateXYZProfile) X(cmsCreate_sRGBProfile) X(cmsD50_xyY) \
    X(cmsDeleteTransform) X(cmsDoTransform) X(cmsFreeToneCurve) X(cmsGetColorSpace) \
    X(cmsGetProfileInfoASCII) X(cmsIsMatrixShaper) X(cmsIsTag) X(cmsMLUalloc) X(cmsMLUfree) \
    X(cmsMLUsetASCII) X(cmsOpenProfileFromMem) X(cmsSaveProfileToMem) X(cmsWriteTag)
// clang-format on

typedef struct {
    EACH_LCMS_FUNCTION(LIBRARY_MEMBER)
} Lcms;

#ifdef LIBLCMS_SONAME
LOADED_LIBRARY(library, Lcms, lcms, EACH_LCMS_FUNCTION, LIBLCMS_SONAME, "colour profiles");
#else
LINKED_LIBRARY(library, Lcms, lcms, EACH_LCMS_FUNCTION);
#endif

bool profile_load_library(const char *file, Error *error) {
    return library_load(&library, file, "a colour profile needs Little CMS", error);
}

static bool has_library(void) {
    return profile_load_library("", &(Error){0});
}

enum { PARAMETRIC_WITH_KNEE = 4, CREATION_TIME_AT = 24 };

static bool describe(cmsHPROFILE profile) {
    cmsMLU *text = lcms.cmsMLUalloc(NULL, 1);
    bool done = text && lcms.cmsMLUsetASCII(text, "en", "US", "From the original's colour label") &&
                lcms.cmsWriteTag(profile, cmsSigProfileDescriptionTag, text);
    lcms.cmsMLUfree(text);
    return done;
}

static bool save(cmsHPROFILE profile, Blob *icc, Arena *arena, Error *error) {
    /* The first of January 2000, since an output must not depend on the clock. */
    static const unsigned char creation_time[12] = {0x07, 0xd0, 0, 1, 0, 1};
    cmsUInt32Number size = 0;
    unsigned char *data = describe(profile) && lcms.cmsSaveProfileToMem(profile, NULL, &size)
                              ? arena_alloc(arena, size, 1)
                              : NULL;
    if (!data || !lcms.cmsSaveProfileToMem(profile, data, &size))
        return fail_memory(error);
    memcpy(data + CREATION_TIME_AT, creation_time, sizeof creation_time);
    *icc = (Blob){data, size};
    return true;
}

bool profile_make(Colour colour, const double chromaticities[CHROMATICITIES], ToneCurve curve, Blob *icc,
                  Arena *arena, Error *error) {
    const double *xy = chromaticities,
                 parameters[] = {curve.power, curve.scale, curve.offset, curve.slope, curve.knee};
    cmsCIExyY white = {xy[0], xy[1], 1};
    cmsCIExyYTRIPLE primaries = {{xy[2], xy[3], 1}, {xy[4], xy[5], 1}, {xy[6], xy[7], 1}};
    *icc = (Blob){0};
    if (!(white.y > 0))
        return true;
    if (!profile_load_library("colour label", error))
        return false;
    cmsToneCurve *tone = lcms.cmsBuildParametricToneCurve(NULL, PARAMETRIC_WITH_KNEE, parameters);
    if (!tone)
        return fail_memory(error);
    cmsHPROFILE profile =
        colour == COLOUR_GRAY
            ? lcms.cmsCreateGrayProfile(lcms.cmsD50_xyY(), tone)
            : lcms.cmsCreateRGBProfile(&white, &primaries, (cmsToneCurve *[]){tone, tone, tone});
    lcms.cmsFreeToneCurve(tone);
    if (!profile)
        return true;
    bool saved = save(profile, icc, arena, error);
    lcms.cmsCloseProfile(profile);
    return saved;
}

/* Each column is a primary's XYZ, scaled so that the three add up to `white`. */
static Matrix light_to_xyz(const double xy[CHROMATICITIES], const double white[2]) {
    Matrix primaries, inverse;
    for (int i = 0; i < 3; i++) {
        primaries.m[0][i] = xy[2 + 2 * i];
        primaries.m[1][i] = xy[3 + 2 * i];
        primaries.m[2][i] = 1 - xy[2 + 2 * i] - xy[3 + 2 * i];
    }
    matrix_invert(primaries, &inverse);
    const double white_xyz[] = {white[0] / white[1], 1, (1 - white[0] - white[1]) / white[1]};
    for (int i = 0; i < 3; i++) {
        const double *row = inverse.m[i];
        double amount = row[0] * white_xyz[0] + row[1] * white_xyz[1] + row[2] * white_xyz[2];
        for (int k = 0; k < 3; k++)
            primaries.m[k][i] *= amount;
    }
    return primaries;
}

void profile_gamut_matrix(const double from[CHROMATICITIES], const double to[CHROMATICITIES],
                          double matrix[3][3]) {
    Matrix from_xyz;
    matrix_invert(light_to_xyz(to, to), &from_xyz);
    Matrix product = matrix_product(from_xyz, light_to_xyz(from, to));
    memcpy(matrix, product.m, sizeof product.m);
}

bool profile_is_like_srgb(Blob icc, Colour colour) {
    enum { LEVELS = 4, COLOURS = LEVELS * LEVELS * LEVELS, TOLERANCE = 10 }; /* a power of 2.2 is 9 off */
    static const unsigned char levels[LEVELS] = {40, 100, 160, 220};
    if (!has_library())
        return false;
    bool gray = colour == COLOUR_GRAY;
    cmsHPROFILE own = lcms.cmsOpenProfileFromMem(icc.data, (cmsUInt32Number)icc.size),
                srgb = lcms.cmsCreate_sRGBProfile();
    cmsHTRANSFORM transform = NULL;
    if (own && srgb)
        transform = lcms.cmsCreateTransform(own, gray ? TYPE_GRAY_8 : TYPE_RGB_8, srgb, TYPE_RGB_8,
                                            INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE);
    bool alike = transform;
    for (int i = 0; alike && i < COLOURS; i++) {
        unsigned char in[] = {levels[i % LEVELS], levels[i / LEVELS % LEVELS], levels[i / LEVELS / LEVELS]},
                      out[3];
        lcms.cmsDoTransform(transform, in, out, 1);
        for (int channel = 0; channel < 3; channel++)
            alike &= abs(out[channel] - in[gray ? 0 : channel]) <= TOLERANCE;
    }
    if (transform)
        lcms.cmsDeleteTransform(transform);
    if (own)
        lcms.cmsCloseProfile(own);
    if (srgb)
        lcms.cmsCloseProfile(srgb);
    return alike;
}

static cmsHPROFILE open_or_srgb(Blob icc) {
    if (!has_library())
        return NULL;
    return icc.size ? lcms.cmsOpenProfileFromMem(icc.data, (cmsUInt32Number)icc.size)
                    : lcms.cmsCreate_sRGBProfile();
}

ProfileLink *profile_link(Blob from, Colour from_colour, Blob to, Colour to_colour, SampleType type,
                          int extra_channels) {
    static const cmsUInt32Number spaces[] = {[COLOUR_GRAY] = COLORSPACE_SH(PT_GRAY) | CHANNELS_SH(1),
                                             [COLOUR_RGB] = COLORSPACE_SH(PT_RGB) | CHANNELS_SH(3),
                                             [COLOUR_CMYK] = COLORSPACE_SH(PT_CMYK) | CHANNELS_SH(4)};
    cmsHPROFILE first = open_or_srgb(from), second = open_or_srgb(to);
    cmsUInt32Number layout = BYTES_SH(sample_size(type)) | EXTRA_SH(extra_channels);
    /* The cache would be shared between threads. */
    cmsUInt32Number flags = cmsFLAGS_NOCACHE | cmsFLAGS_BLACKPOINTCOMPENSATION | cmsFLAGS_COPY_ALPHA;
    if (type == SAMPLE_U16 && from_colour != COLOUR_CMYK)
        flags |= cmsFLAGS_NOOPTIMIZE; /* its table is only as good as 8 bits */
    cmsHTRANSFORM link = first && second ? lcms.cmsCreateTransform(first, layout | spaces[from_colour],
                                                                   second, layout | spaces[to_colour],
                                                                   INTENT_RELATIVE_COLORIMETRIC, flags)
                                         : NULL;
    if (first)
        lcms.cmsCloseProfile(first);
    if (second)
        lcms.cmsCloseProfile(second);
    return link;
}

static bool rgb_to_xyz(cmsHPROFILE rgb, const float *from, float *to, cmsUInt32Number count) {
    cmsHPROFILE xyz = lcms.cmsCreateXYZProfile();
    cmsHTRANSFORM transform = NULL;
    if (rgb && xyz)
        transform = lcms.cmsCreateTransform(rgb, TYPE_RGB_FLT, xyz, TYPE_XYZ_FLT,
                                            INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE);
    if (xyz)
        lcms.cmsCloseProfile(xyz);
    if (!transform)
        return false;
    lcms.cmsDoTransform(transform, from, to, count);
    lcms.cmsDeleteTransform(transform);
    return true;
}

static bool find_srgb_matrix(Matrix *from_xyz) {
    static const float primaries[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    float xyz[3][3];
    cmsHPROFILE srgb = lcms.cmsCreate_sRGBProfile();
    bool found = rgb_to_xyz(srgb, *primaries, *xyz, 3);
    if (srgb)
        lcms.cmsCloseProfile(srgb);
    Matrix to_xyz;
    for (int i = 0; found && i < 9; i++)
        to_xyz.m[i / 3][i % 3] = xyz[i % 3][i / 3];
    return found && matrix_invert(to_xyz, from_xyz);
}

/* Light adds up, so each channel is measured alone. A black that gives light would need compensating, and is
 * left to the general conversion. */
bool profile_find_lights(Blob icc, float lights[3][256][3]) {
    float ramps[3][256][3] = {0}, xyz[3][256][3];
    for (int channel = 0; channel < 3; channel++)
        for (int level = 0; level < 256; level++)
            ramps[channel][level][channel] = (float)level / UINT8_MAX;
    cmsHPROFILE own = open_or_srgb(icc);
    if (!own)
        return false;
    Matrix from_xyz;
    bool found = lcms.cmsGetColorSpace(own) == cmsSigRgbData && lcms.cmsIsMatrixShaper(own) &&
                 !lcms.cmsIsTag(own, cmsSigAToB0Tag) && !lcms.cmsIsTag(own, cmsSigAToB1Tag) &&
                 !lcms.cmsIsTag(own, cmsSigDToB1Tag) &&
                 rgb_to_xyz(own, (const float *)ramps, (float *)xyz, 3 * 256) && xyz[0][0][1] == 0 &&
                 find_srgb_matrix(&from_xyz);
    lcms.cmsCloseProfile(own);
    for (int channel = 0; found && channel < 3; channel++) {
        for (int level = 0; level < 256; level++) {
            const float *own_xyz = xyz[channel][level];
            for (int k = 0; k < 3; k++) {
                const double *row = from_xyz.m[k];
                lights[channel][level][k] =
                    (float)(row[0] * own_xyz[0] + row[1] * own_xyz[1] + row[2] * own_xyz[2]);
            }
        }
    }
    return found;
}

void profile_link_apply(ProfileLink *link, const void *from, void *to, size_t count) {
    lcms.cmsDoTransform(link, from, to, (cmsUInt32Number)count);
}

void profile_link_free(void *link) {
    if (link)
        lcms.cmsDeleteTransform(link);
}

bool profile_description(Blob icc, char *text, size_t size) {
    cmsHPROFILE profile = icc.size ? open_or_srgb(icc) : NULL;
    bool found = profile && lcms.cmsGetProfileInfoASCII(profile, cmsInfoDescription, "en", "US", text,
                                                        (cmsUInt32Number)size) > 0;
    if (profile)
        lcms.cmsCloseProfile(profile);
    return found;
}
