#include "formats/reader.h"

#include <assert.h>
#include <stdlib.h>

#include "base/paths.h"
#include "formats/codec.h"
#include "formats/losses.h"
#include "formats/value_scale.h"
#include "metadata/colour_label.h"
#include "metadata/profile.h"

static bool complete_section(const Reader *reader, Section *section, Error *error) {
    const ReadOptions *options = &reader->options;
    ImageInfo *info = &section->info;
    value_scale_describe(section);
    if (info->traits.geometry.stored[AXIS_X].spacing == 0)
        resolution_as_spacing(section->metadata->resolution, info->traits.geometry.stored);
    info->traits.values.file_white = info->traits.values.white;
    info->traits.colour.gamma = colour_label_gamma(section->metadata);
    if (!info->traits.colour.palette)
        info->traits.colour.palette_use = PALETTE_APPLIED;
    if (options->along_time && info->traits.geometry.cohesion == PAGES_LOOSE) {
        info->shape.frames = info->shape.slices;
        info->shape.slices = 1;
    }
    if (section->metadata->icc.size > 0 && !profile_load_library(reader->input.name, error))
        return false;
    return loss_tell_from_metadata(options, reader->input.name, section->metadata, error) &&
           limits_allow_page(&options->limits, reader->input.name, info->shape.width, info->shape.height,
                             error);
}

static bool start(Reader *reader, const char *path, Error *error) {
    if (!input_open(&reader->input, path, error))
        return false;
    reader->can_reopen = reader->input.seekable && !is_standard_stream(path);
    reader->can_reopen |= reader->input.is_folder;
    reader->format = format_of_content(&reader->input, error);
    if (!reader->format)
        return false;
    reader->decoder = reader->format->decoder;
    bool started = reader->decoder->open(reader, error);
    for (int i = 0; started && i < reader->section_count; i++)
        started = complete_section(reader, &reader->sections[i], error);
    if (started)
        reader_prepare_views(reader);
    return started;
}

Reader *reader_new(const ReadOptions *options, Error *error) {
    Reader *reader = malloc(sizeof *reader);
    if (reader)
        *reader = (Reader){.input.fd = -1, .options = *options};
    else
        fail_memory(error);
    return reader;
}

Reader *reader_open(const char *path, const ReadOptions *options, Error *error) {
    Reader *reader = reader_new(options, error);
    if (reader && start(reader, path, error))
        return reader;
    reader_close(reader);
    return NULL;
}

void reader_let_go(Reader *reader) {
    if (reader->decoder && reader->decoder->close)
        reader->decoder->close(reader);
    reader->decoder = NULL;
    mapping_close(reader->mapping);
    reader->mapping = NULL;
    input_close(&reader->input);
}

void reader_close(Reader *reader) {
    if (!reader)
        return;
    reader_let_go(reader);
    arena_free(&reader->arena);
    free(reader);
}

const Format *reader_format(const Reader *reader) {
    return reader->format;
}

int reader_section_count(const Reader *reader) {
    return reader->section_count;
}

const Section *reader_section(const Reader *reader, int index) {
    return &reader->sections[index];
}

int reader_shrink(Reader *reader, double most) {
    return reader->decoder->shrink ? reader->decoder->shrink(reader, most) : 1;
}

static int compare_page_to_section(const void *page, const void *element) {
    const Section *section = element;
    int index = *(const int *)page - section->first_page;
    return index < 0 ? -1 : index >= shape_pages(section->info.shape);
}

const Section *reader_section_of_page(const Reader *reader, int page) {
    const Section *section = bsearch(&page, reader->sections, (size_t)reader->section_count, sizeof *section,
                                     compare_page_to_section);
    assert(section);
    return section;
}

bool reader_read(Reader *reader, int worker, int page, int y, int rows, void *pixels, Error *error) {
    const Section *section = reader_section_of_page(reader, page);
    Shape shape = section->info.shape;
    if (!reader->decoder->read(reader, worker, page, y, rows, pixels, error))
        return false;
    if (section->value_scale.scale != 0)
        value_scale_apply(section->value_scale, shape.type, pixels,
                          (size_t)rows * shape.width * shape.channels);
    return true;
}

void reader_expect_skips(Reader *reader) {
    if (reader->decoder->expect_skips)
        reader->decoder->expect_skips(reader);
}

bool reader_can_skip(const Reader *reader, const Section *section) {
    return reader->decoder->skip && section->sharing == SHARED_BY_ALL_WORKERS;
}

bool reader_skip(Reader *reader, int y, int rows, Error *error) {
    return reader->decoder->skip(reader, y, rows, error);
}

bool reader_unpack(Reader *reader, int y, int rows, Error *error) {
    return reader->decoder->unpack(reader, y, rows, error);
}

bool reader_read_planes(Reader *reader, int worker, int y, int rows, const Planes *to, Error *error) {
    return reader->decoder->read_planes(reader, worker, y, rows, to, error);
}

int reader_page_count(const Reader *reader) {
    const Section *last = &reader->sections[reader->section_count - 1];
    return last->first_page + shape_pages(last->info.shape);
}

Section *reader_single_page(Reader *reader, ImageInfo info, const Metadata *metadata, Error *error) {
    Section *section = arena_alloc(&reader->arena, 1, sizeof *section);
    if (!section) {
        fail_memory(error);
        return NULL;
    }
    info.traits.geometry.orientation = metadata_orientation(metadata);
    *section = (Section){info, .sequential = true, .piece_rows = 1, .metadata = metadata};
    reader->sections = section;
    reader->section_count = 1;
    return section;
}

bool reader_size_stack(const Reader *reader, const double lengths[BOX_AXES], ImageInfo *info, Error *error) {
    const char *name = reader->input.name;
    for (int axis = 0; axis < BOX_AXES; axis++)
        if (!(lengths[axis] >= 1))
            return fail(error, "%s: the image is empty", name);
    if (!limits_allow_page(&reader->options.limits, name, lengths[AXIS_X], lengths[AXIS_Y], error))
        return false;
    double pages = lengths[AXIS_Z] * lengths[AXIS_T] * lengths[BOX_CHANNELS];
    if (pages > MAX_SIDE)
        return fail(error, "%s: %.0f pages are over the limit of 1,000,000", name, pages);
    *info = image_info((int)lengths[AXIS_X], (int)lengths[AXIS_Y], 1, SAMPLE_U8, COLOUR_GRAY, false);
    info->shape.slices = (int)lengths[AXIS_Z];
    info->shape.frames = (int)lengths[AXIS_T];
    info->shape.stack_channels = (int)lengths[BOX_CHANNELS];
    info->traits.geometry.cohesion = pages > 1 ? PAGES_STACKED : PAGES_LOOSE;
    return true;
}

int reader_pick_series(Reader *reader, int count, Error *error) {
    const ReadOptions *options = &reader->options;
    reader->series_count = count;
    if (count == 1 || !options->picks_series)
        return 0;
    if (options->series >= count) {
        fail(error, "%s: there is no --series %d: it has %d images, counted from 0", reader->input.name,
             options->series, count);
        return -1;
    }
    loss_report(&options->losses, LOSS_OF_SERIES, reader->input.name, "its other images");
    return options->series;
}

int reader_series_count(const Reader *reader) {
    return int_max(reader->series_count, 1);
}

bool reader_read_box(const Reader *reader, const BoxTarget *target, void *scratch, Error *error) {
    return reader->decoder->read_box(reader, target, scratch, error);
}

Moment reader_box_changed_at(const Reader *reader, ImageBox box) {
    return reader->decoder->box_changed_at(reader, box);
}

bool reader_take_file(Reader *reader, Blob *file, Error *error) {
    InputFile *input = &reader->input;
    if (!input_make_seekable(input, error) ||
        !limits_allow_memory(&reader->options.limits, input->name, input->size, error))
        return false;
    unsigned char *data = arena_alloc(&reader->arena, input->size + 1, 1);
    file->data = data;
    return data ? input_read_at(input, 0, data, input->size, &file->size, error) : fail_memory(error);
}

void reader_copy_rgba(const Reader *reader, uint8_t *pixels, const uint8_t *canvas, int y, int rows) {
    Shape shape = reader->sections->info.shape;
    size_t count = (size_t)shape.width * rows;
    canvas += 4 * (size_t)shape.width * y;
    for (size_t i = 0; i < count; i++) /* the spare bytes take the last one's alpha */
        memcpy(pixels + i * shape.channels, canvas + 4 * i, 4);
}

bool reader_salvage(const Reader *reader, const char *cause, Error *error) {
    if (!reader->options.salvage)
        return fail(error, "%s: %s; --salvage reads what is left", reader->input.name, cause);
    warning(&reader->options.warnings, "%s: %s; part of the image may be missing", reader->input.name, cause);
    return true;
}
