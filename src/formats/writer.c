#include "formats/writer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "base/sizes.h"
#include "formats/codec.h"
#include "metadata/cmyk.h"

enum { PIECE_BYTES = 256 << 10 };

struct Writer {
    WriteTarget target;
    const Encoder *encoder;
    Sink sink;
    Arena run_arena;
    CmykConverter cmyk; /* its `channels` is 0 when the run needs none */
    int pages_done;
};

static const Encoder *const encoders[FORMAT_COUNT] = {
    [FORMAT_PNG] = &png_encoder, [FORMAT_JPEG] = &jpeg_encoder, [FORMAT_TIFF] = &tiff_encoder,
    [FORMAT_PNM] = &pnm_encoder, [FORMAT_CSV] = &csv_encoder,
};

const char *compression_name(Compression compression) {
    static const char *const names[] = {"default", "none", "fast",     "best", "lzw",
                                        "deflate", "zstd", "packbits", "g4"};
    return names[compression];
}

int piece_rows_for(size_t row_bytes, int unit) {
    return round_up((int)size_max(PIECE_BYTES / row_bytes, 1), unit);
}

bool writer_check_options(const WriteOptions *options, const char *name, Error *error) {
    unsigned offered = encoders[options->format]->compressions;
    if (options->compression == COMPRESSION_DEFAULT || offered >> options->compression & 1)
        return true;
    char choices[128] = "";
    for (Compression choice = COMPRESSION_NONE; choice <= COMPRESSION_G4; choice++)
        if (offered >> choice & 1)
            snprintf(choices + strlen(choices), sizeof choices - strlen(choices), "%s%s",
                     *choices ? ", " : "; it has ", compression_name(choice));
    return fail(error, "%s: %s has no compression '%s'%s", name, format_facts(options->format)->title,
                compression_name(options->compression),
                options->format == FORMAT_JPEG ? "; use -q" : choices);
}

Writer *writer_open(const WriteTarget *target, const WriteOptions *options, Error *error) {
    const char *name = output_title(target->path);
    if (!writer_check_options(options, name, error))
        return NULL;
    Writer *writer = malloc(sizeof *writer);
    if (!writer) {
        fail_memory(error);
        return NULL;
    }
    *writer =
        (Writer){*target, encoders[options->format], {name, *options, target->pages, target->pixel_bytes}};
    return writer;
}

static bool check_format_holds(const Sink *sink, Error *error) {
    const FormatFacts *facts = format_facts(sink->options.format);
    const Traits *traits = &sink->info.traits;
    Shape shape = sink->info.shape;
    if (sink->pages > 1 && !facts->holds_pages)
        return fail(
            error,
            "%s: %s holds one page, not %d; write a TIFF, choose one with 'page N', or write a file a "
            "page with -O and {page}",
            sink->name, facts->title, sink->pages);
    if (shape.type != SAMPLE_U8 &&
        !(shape.type == SAMPLE_U16 ? facts->holds_16_bits : facts->holds_real_numbers))
        return fail(error, "%s: %s cannot hold %s samples; use -d 8, perhaps after normalize", sink->name,
                    facts->title, sample_name(shape.type));
    if (traits->has_alpha && !facts->holds_alpha)
        return fail(error, "%s: %s cannot hold alpha; add 'flatten'", sink->name, facts->title);
    /* The formats that hold real numbers are for data, and have their own rules. */
    int colours = shape.channels - traits->has_alpha;
    if (!facts->holds_real_numbers &&
        (traits->colour == COLOUR_CMYK ? colours != 4 : colours != 1 && colours != 3))
        return fail(error,
                    "%s: %s cannot hold these %d channels; write a TIFF, or choose one with 'channel N'",
                    sink->name, facts->title, shape.channels);
    return true;
}

static void convert_to_rgb(Writer *writer) {
    Sink *sink = &writer->sink;
    if (!cmyk_open(&writer->cmyk, &sink->info, sink->metadata.icc))
        warning(&sink->options.warnings, "%s: the CMYK profile is unusable, so colours are approximate",
                sink->name);
    sink->metadata.icc = (Blob){0};
    sink->info.traits.colour = COLOUR_RGB;
    sink->info.shape.channels--;
}

static void describe_one_page(Sink *sink) {
    Shape *shape = &sink->info.shape;
    shape->slices = shape->stack_channels = shape->frames = sink->pages = 1;
    sink->info.traits.is_volume = false;
    sink->pixel_bytes = size_mul(shape_row_bytes(*shape), (size_t)shape->height);
}

bool writer_begin_run(Writer *writer, const ImageInfo *info, const Metadata *metadata, PieceLayout *layout,
                      Error *error) {
    Sink *sink = &writer->sink;
    sink->info = *info;
    if (info->traits.palette_use == PALETTE_APPLIED)
        sink->info.traits.palette = NULL;
    if (writer->target.page_path)
        describe_one_page(sink);
    cmyk_close(&writer->cmyk);
    arena_free(&writer->run_arena);
    Format format = sink->options.format;
    const FormatFacts *facts = format_facts(format);
    Recipient recipient = {
        sink->name,           &sink->options.warnings, &sink->info,           sink->options.strip,
        facts->holds_profile, format == FORMAT_PNG,    format == FORMAT_TIFF, format == FORMAT_JPEG,
        format != FORMAT_CSV};
    sink->original = metadata;
    if (!check_format_holds(sink, error) ||
        !metadata_carry(metadata, &recipient, &sink->metadata, &writer->run_arena, error))
        return false;
    if (info->traits.colour == COLOUR_CMYK && !facts->holds_cmyk && !facts->holds_real_numbers)
        convert_to_rgb(writer);
    *layout = (PieceLayout){0};
    if (!writer->encoder->begin_run(sink, layout, error))
        return false;
    if (writer->cmyk.transform)
        layout->shared_memory = size_add(layout->shared_memory, CMYK_CONVERTER_MEMORY);
    return true;
}

bool writer_encode(Writer *writer, int lane, Piece *piece, Error *error) {
    if (writer->cmyk.channels)
        cmyk_to_rgb(&writer->cmyk, piece->pixels,
                    (size_t)piece->rows * (size_t)writer->sink.info.shape.width);
    int page = piece->page;
    if (writer->target.page_path)
        piece->page = 0;
    bool encoded = writer->encoder->encode(&writer->sink, lane, piece, error);
    piece->page = page;
    return encoded;
}

static bool begin_file(Writer *writer, Error *error) {
    const WriteTarget *target = &writer->target;
    char *page_path =
        target->page_path ? target->page_path(target->context, writer->pages_done, error) : NULL;
    if (target->page_path && !page_path)
        return false;
    Sink *sink = &writer->sink;
    sink->output = output_open(page_path ? page_path : target->path, writer->encoder->random_access, error);
    free(page_path);
    return sink->output && (!writer->encoder->begin_file || writer->encoder->begin_file(sink, error));
}

static bool end_file(Writer *writer, Error *error) {
    Sink *sink = &writer->sink;
    if ((writer->encoder->end_file && !writer->encoder->end_file(sink, error)) ||
        !output_commit(sink->output, error))
        return false;
    output_close(sink->output);
    sink->output = NULL;
    return true;
}

bool writer_append(Writer *writer, const Piece *piece, Error *error) {
    Sink *sink = &writer->sink;
    Piece own = *piece;
    if (writer->target.page_path)
        own.page = 0;
    if ((!sink->output && !begin_file(writer, error)) || !writer->encoder->append(sink, &own, error))
        return false;
    if (piece->y + piece->rows < sink->info.shape.height)
        return true;
    /* The last file waits for writer_commit(), by when the input's end has been checked. */
    writer->pages_done++;
    return !writer->target.page_path || writer->pages_done == writer->target.pages || end_file(writer, error);
}

bool writer_commit(Writer *writer, Error *error) {
    if (writer->pages_done != writer->target.pages || !writer->sink.output)
        return fail(error, "%s: only %d of %d pages were written", writer->sink.name, writer->pages_done,
                    writer->target.pages);
    return end_file(writer, error);
}

void writer_close(Writer *writer) {
    if (!writer)
        return;
    if (writer->encoder->close)
        writer->encoder->close(&writer->sink);
    output_close(writer->sink.output);
    cmyk_close(&writer->cmyk);
    arena_free(&writer->run_arena);
    free(writer);
}
