#include "run/advice.h"

#include <inttypes.h>

#include "base/paths.h"
#include "stage/window.h"

/* Whether the stage has a switch to divide by its weights' sum, which is off though they sum to over 1. */
static bool amplifies(const Stage *stage) {
    const Arg *normalize = stage_arg(stage, "normalize");
    const Kernel *kernel = stage->arg_count ? stage->args[0].kernel : NULL;
    return normalize && !normalize->yes && kernel && kernel_sum(kernel) > 1.001;
}

static const char *likely_fix(const Chain *chain, const Stage *save) {
    for (const Stage *stage = chain->stages; stage < chain->stages + chain->count && stage != save; stage++)
        if (amplifies(stage))
            return "the weights sum to more than 1: add normalize=yes";
    return "add 'abs' for negative values, or 'normalize' to fit the range";
}

void damage_add(Damage *damage, const Result *result) {
    Shape shape = result->info.shape;
    damage->samples += (uint64_t)shape.width * shape.height * shape.channels * shape_pages(shape);
    damage->clipped += result->counts.clipped;
    damage->collisions += result->counts.collisions;
    damage->risked_signal |= result->changes_depth && result->counts.saw_signal;
    damage->kept_signal |= result->counts.kept_signal;
}

void damage_warn(const Damage *damage, const Chain *chain, const Stage *save, const char *name,
                 const Warnings *warnings) {
    name = output_title(name);
    if (damage->clipped > damage->samples / 10)
        warning(warnings, "%s: %.0f%% clipped; %s%s", name,
                100.0 * (double)damage->clipped / (double)damage->samples, likely_fix(chain, save),
                save ? "" : ", or keep the values in a TIFF with -d float");
    if (damage->risked_signal && !damage->kept_signal)
        warning(warnings,
                "%s: every sample became 0 at this depth; give the input's true white with --white, or add "
                "'normalize'",
                name);
    if (damage->collisions)
        warning(warnings,
                "%s: %" PRIu64
                " samples with data now equal the no-data value; keep them apart with -d float",
                name, damage->collisions);
}
