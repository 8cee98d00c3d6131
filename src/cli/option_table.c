#include "cli/option_table.h"

#include <stddef.h>

#include "stage/build.h"

const OptionSpec option_table[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {"output", 'o', "PATH", "the output file or directory; - is standard output",
                       "A directory, which is a path that exists as one or ends in /, takes each input's "
                       "base name, with -t's extension if that is given. Missing directories are created. "
                       "Naming the one input replaces it, as --in-place does.",
                       .offer = OFFER_FILES, .heading = "Files", .keeps_bytes = true},
    [OPTION_TEMPLATE] = {"template", 'O', "T", "a name per input, with {} {.} {/} {//} {/.} {page}",
                         "See Placeholders, under PIPELINES. Missing directories are created.",
                         .offer = OFFER_FILES, .keeps_bytes = true},
    [OPTION_IN_PLACE] = {"in-place", 0, NULL, "replace each input, in its own format",
                         "Nothing is replaced unless all inputs exist. A file loses only what the command "
                         "asks, or else stays as it is and fails. Not with -u or -t.",
                         .keeps_bytes = true},
    [OPTION_SHOW] = {"show", 0, NULL, "draw the result in the terminal",
                     "No output need be named. It uses the terminal's graphics if it has them, and otherwise "
                     "coloured blocks, also in a pipe, where COLUMNS and LINES give the size. Floats and "
                     "signed samples are stretched from black to white, and labels are coloured. Of a stack "
                     "it shows up to six pages, and of a histogram a bar chart.",
                     .keeps_bytes = true},
    [OPTION_STACK] = {"stack", 0, NULL, "read all inputs as the pages of one image",
                      "Placeholders take the first input's name."},
    [OPTION_FRAMES] = {"frames", 0, NULL, "standard input is a stream of images",
                       "They are PNG, JPEG or Netpbm, as ffmpeg's image2pipe writes. Each is filtered alone "
                       "and written at once: to -o - in turn, by {page}, or as a table's rows."},
    [OPTION_SERIES] = {"series", 0, "N", "read image N, from 0, of a file that has several",
                       "An OME-TIFF of several images needs it. A FITS file gives its first without it."},
    [OPTION_FILE] = {"file", 'f', "SCRIPT", "read the pipeline from a file",
                     "Paths in it are relative to that file.", .offer = OFFER_FILES, .keeps_bytes = true},

    [OPTION_DEFINE] = {"define", 'D', "NAME=VALUE", "the value of ${NAME} in the pipeline",
                       "It may be given for several names. A value stays within its word, whatever it holds. "
                       "It is an error if the pipeline does not use the name.",
                       .keeps_bytes = true},
    [OPTION_TYPE] = {"type", 't', "T", "the output's format",
                     "The default follows the output's extension, in any letter case, and for -o - or a "
                     "replaced file is the input's format. CSV holds one channel of one page, unrounded.",
                     "png|jpeg|tiff|pnm|pbm|pam|csv|npy|webp|avif|gif|bmp|ico|nifti|fits|zarr",
                     .heading = "Formats and values"},
    [OPTION_DEPTH] =
        {"depth", 'd', "D", "the output's samples",
         "The default is the input's type; see VALUES. At depth 1, values from half of white up are white.",
         CHOICES_OF(EACH_DEPTH)},
    [OPTION_WHITE] = {"white", 0, "N", "the input's white level", "For example 4095 for a 12-bit camera."},
    [OPTION_NODATA] =
        {"nodata", 0, "N", "the value of missing samples, auto or none",
         "The default, auto, takes the file's own tag; none takes all samples as data. See MISSING SAMPLES."},
    [OPTION_NODATA_OUT] = {"nodata-out", 0, "N", "write missing samples as this value",
                           "A valid sample that would equal it moves one step away."},
    [OPTION_SPACING] = {"spacing", 0, "S", "the input's spacing, such as 0.5x0.5x2um",
                        "One number for x and y, or one for each axis, and a unit: " LENGTH_UNITS
                        ". Lengths such as gaussian 1um are divided by it, and the output records it."},
    [OPTION_INDEXED] = {"indexed", 0, NULL, "read a palette's indices as gray values, as masks need",
                        "The palette is written back if every stage only selects values and the format holds "
                        "it. Resampling defaults to nearest, and a lossy format is refused."},
    [OPTION_ALONG] = {"along", 0, "AXIS", "the third axis of a stack",
                      "The default is z, or t in a stack of one slice and many time points. With t, every "
                      "stage works along time and slices stay apart; plain pages count as time points. With "
                      "c, --stack makes its inputs the channels of one image.",
                      CHOICES_OF(EACH_ALONG)},
    [OPTION_QUALITY] = {"quality", 'q', "N", "1 to 100 (JPEG 90, WebP 80, AVIF 60), or keep",
                        "A JPEG's chroma is sampled 4:2:0 up to 90, and 4:4:4 above. keep takes a JPEG "
                        "input's own tables and sampling, and is the default when a JPEG is replaced. "
                        "Replacing a lossy WebP or AVIF needs a number."},
    [OPTION_PROGRESSIVE] = {"progressive", 0, NULL, "write a progressive JPEG"},
    [OPTION_COMPRESSION] =
        {"compression", 'z', "C", "how the output is packed",
         "PNG takes none, fast (the default) or best. TIFF takes none, lzw, deflate, zstd, packbits or g4; "
         "its default is g4 at "
         "depth 1, else a TIFF input's own lossless scheme (never a fax one), else deflate. JPEG takes best, "
         "for optimised Huffman tables. WebP takes lossless, which a lossless WebP stays unless -q is given.",
         CHOICES_OF(EACH_COMPRESSION)},
    [OPTION_CHUNK] = {"chunk", 0, "WxH[xD]", "the size of a Zarr output's chunks",
                      "The default is a Zarr input's own, and otherwise 256x256x32, or 1024x1024 for an "
                      "image without slices."},
    [OPTION_PYRAMID] = {"pyramid", 0, NULL, "add smaller levels to a Zarr output",
                        "Each is half as wide and as high as the last, until it fits one chunk. Labels take "
                        "the nearest sample, and other images the mean."},
    [OPTION_BACKGROUND] = {"background", 0, "COLOUR", "what lies under alpha that the format cannot hold",
                           "An opaque colour; the default is white."},
    [OPTION_DPI] = {"dpi", 0, "N", "set the resolution, in pixels an inch"},
    [OPTION_DELAY] = {"delay", 0, "MS", "the time for each frame of a GIF or WebP",
                      "The default is an animation's own, and otherwise 100."},
    [OPTION_LOOP] = {"loop", 0, "N", "how often it plays; 0 is for ever",
                     "The default is an animation's own, and otherwise 0."},
    [OPTION_LINEAR] = {"linear", 0, NULL, "filter integer images in linear light",
                       "The sRGB curve, or a PNG's own gamma, is undone on reading and applied on writing."},
    [OPTION_STRIP] = {"strip", 0, NULL, "drop EXIF, XMP, IPTC, GPS and text",
                      "The colour profile and the resolution stay. A replaced file may then lose a gain map, "
                      "further pictures and private tags too."},
    [OPTION_KEEP_PRIVATE] =
        {"keep-private", 0, NULL, "carry GPS, serial numbers and the owner's name over",
         "Without it they go only into a replaced file, or through a pipeline that is just copy."},
    [OPTION_NO_ORIENT] = {"no-orient", 0, NULL, "keep the stored pixel order and orientation tag"},
    [OPTION_SALVAGE] = {"salvage", 0, NULL, "accept a truncated input, with a warning"},

    [OPTION_FILES_FROM] = {"files-from", 0, "FILE", "more inputs, one a line; - is standard input",
                           "They follow those on the command line. CRLF and blank lines are fine. With no "
                           "input at all, a table or -o FILE fails.",
                           .offer = OFFER_FILES, .heading = "Batches", .keeps_bytes = true},
    [OPTION_NULL] = {"null", '0', NULL, "the names in that list end with NUL", "As find -print0 writes them.",
                     .keeps_bytes = true},
    [OPTION_UPDATE] = {"update", 'u', NULL, "skip outputs that are up to date",
                       "Those are newer than the input, the script and every file that the pipeline reads, "
                       "and were made by the same command. batch.md has the details.",
                       .keeps_bytes = true},
    [OPTION_SHARD] = {"shard", 0, "K/N", "take the inputs at positions K modulo N, from 0",
                      "Collisions are judged on the whole list. With one input and a Zarr output, each shard "
                      "makes a share of the chunks instead, and the last to finish gives the store its name.",
                      .keeps_bytes = true},
    [OPTION_DEPFILE] = {"depfile", 0, "FILE", "write Make rules for what each output is made from",
                        "Skipped outputs are listed too, and phony targets follow as with gcc -MP.",
                        .offer = OFFER_FILES, .keeps_bytes = true},

    [OPTION_THREADS] = {"threads", 'j', "N", "use at most N threads",
                        "The default is OMP_NUM_THREADS, else the CPUs that affinity and the cgroup quota "
                        "allow. The output's bytes do not depend on it.",
                        .heading = "Resources", .keeps_bytes = true},
    [OPTION_CPU] = {"cpu", 0, "LEVEL", "the highest instruction set", NULL, "generic|avx2|avx512"},
    [OPTION_DEVICE] =
        {"device", 0, "D", "compute on cpu, gpu, or OpenCL device number D",
         "The default, cpu, loads no OpenCL; gpu is the first OpenCL GPU. devices.md says what runs there."},
    [OPTION_MAX_PIXELS] = {"max-pixels", 0, "N", "refuse a page of more pixels (default 16G)",
                           "K, M and G are powers of 1024.", .keeps_bytes = true},
    [OPTION_MAX_MEMORY] = {"max-memory", 0, "SIZE", "refuse a plan that needs more bytes",
                           "It takes K, M and G. The default is half of what the machine or cgroup has. "
                           "Files that are filtered at once share it. Long tables wait in $TMPDIR.",
                           .keeps_bytes = true},

    [OPTION_EXPLAIN] = {"explain", 'n', NULL, "write nothing; print sizes, algorithms and memory",
                        "Kernels are shown as they were parsed, and with -v each stage's estimated work. No "
                        "output need be named.",
                        .heading = "Information", .keeps_bytes = true},
    [OPTION_VERBOSE] =
        {"verbose", 'v', NULL, "print where the time went",
         "Decoding, each stage and encoding are summed over threads and files, on standard error. The "
         "longest chain of work that had to run in turn is about what any number of cores would take.",
         .keeps_bytes = true},
    [OPTION_QUIET] = {"quiet", 0, NULL, "print no warnings", .keeps_bytes = true},
    [OPTION_PROGRESS] = {"progress", 0, "WHEN", "a bar on standard error",
                         "With auto, the default, it appears on a terminal after half a second. Alone, the "
                         "option means always.",
                         CHOICES_OF(EACH_PROGRESS_MODE), .optional = true, .keeps_bytes = true},
    [OPTION_INFO] = {"info", 0, NULL, "describe each input on a line",
                     "It takes no pipeline, and reads only headers."},
    [OPTION_JSON] = {"json", 0, NULL, "a table or --info as a JSON object a line",
                     "A table's keys are its columns. Those of --info are file, format, width, height, "
                     "channels, pages, type, colour, alpha, "
                     "bilevel, white, orientation, slices, stack_channels, frames, uniform, dpi and profile. "
                     "Sizes are of "
                     "the first page, upright unless --no-orient is given; uniform says whether all pages "
                     "are alike. In a name, bytes that are not UTF-8 become U+FFFD."},
    [OPTION_DEVICES] = {"devices", 0, NULL, "list the OpenCL devices, with their numbers"},
    [OPTION_HELP] = {"help", 'h', "FILTER", "describe the options, or one filter", .offer = OFFER_FILTERS,
                     .optional = true},
    [OPTION_LIST] = {"list", 0, NULL, "list the filters"},
    [OPTION_GENERATE] = {"generate", 0, "WHAT", "print completions or the manual",
                         "For man, the page's template is read from standard input.",
                         CHOICES_OF(EACH_GENERATED)},
    [OPTION_VERSION] = {"version", 'V', NULL, "print the version"},
};
