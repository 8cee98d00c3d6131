/* What a pipeline says, apart from how it is laid out. */
#pragma once

#include "base/digest.h"
#include "pipeline/pipeline.h"

/* Comments, spacing, quotes, the order of keys, and whether a value has its key make no difference. Variables
 * count by their values, and files by their names as written. */
void digest_add_pipeline(Digest *digest, const Pipeline *pipeline);
