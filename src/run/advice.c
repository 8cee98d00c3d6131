#include "run/advice.h"

#include "cli/batch/names.h"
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

void warn_of_clipping(const Jobs *jobs, const Stage *save, const char *name, uint64_t clipped,
                      uint64_t samples) {
    if (clipped > samples / 10)
        warning(&jobs->options->write.warnings, "%s: %.0f%% clipped; %s%s", output_title(name),
                100.0 * (double)clipped / (double)samples, likely_fix(&jobs->pipeline->chain, save),
                save ? "" : ", or keep the values in a TIFF with -d float");
}
