/* The files that programs are made of, which the build embeds under their own names. */
#pragma once

/* These four begin every program. */
extern const char header_text[], common_text[], steps_text[], operations_text[];
extern const char points_text[], window_text[], sum_text[], extreme_text[], bilateral_text[], means_text[],
    pack_text[], transform_text[];
