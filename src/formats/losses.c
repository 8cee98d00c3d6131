#include "formats/losses.h"

#include "metadata/iptc.h"

bool loss_tell(const ReadOptions *options, const char *file, Loss loss, const char *what, Error *error) {
    if (loss == LOSS_OF_FRAMES && options->purpose == READ_TO_REPLACE)
        return fail(error, "%s: --in-place would lose %s; write another file with -o or -O", file, what);
    if (options->purpose != READ_TO_DESCRIBE && !(loss == LOSS_OF_NOTES && options->strips))
        warning(&options->warnings, "%s: dropped %s", file, what);
    return true;
}

bool loss_tell_from_metadata(const ReadOptions *options, const char *file, const Metadata *metadata,
                             Error *error) {
    Blob xmp = metadata->xmp;
    if (metadata->icc.size && !icc_is_sound(metadata->icc))
        loss_tell(options, file, LOSS_OF_CONTENT, LOST_PROFILE, error);
    if (xmp_has(xmp, "hdrgm:Version"))
        loss_tell(options, file, LOSS_OF_CONTENT, LOST_GAIN_MAP, error);
    if (xmp_has(xmp, "GDepth:Format") || xmp_has(xmp, "GDepth:Data"))
        loss_tell(options, file, LOSS_OF_CONTENT, "its depth map", error);
    if (xmp_has(xmp, "GImage:Mime") || xmp_has(xmp, "GImage:Data"))
        loss_tell(options, file, LOSS_OF_CONTENT, LOST_PICTURE, error);
    bool moves = xmp_number(xmp, "GCamera:MotionPhoto") == 1 || xmp_number(xmp, "Camera:MotionPhoto") == 1 ||
                 xmp_number(xmp, "GCamera:MicroVideo") == 1;
    return !moves || loss_tell(options, file, LOSS_OF_FRAMES, LOST_VIDEO, error);
}

Blob loss_tell_from_photoshop(const ReadOptions *options, const char *file, Blob resources) {
    PhotoshopResources found = photoshop_parse(resources);
    if (found.has_clipping_path)
        loss_tell(options, file, LOSS_OF_NOTES, LOST_CLIPPING_PATH, NULL);
    return found.iptc;
}
