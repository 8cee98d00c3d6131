#include "formats/tiff/survey.h"

#include "formats/deflate/deflate.h"
#include "formats/losses.h"
#include "formats/tiff/blocks.h"
#include "formats/tiff/description/calibration.h"
#include "formats/tiff/description/ome.h"
#include "formats/tiff/fields.h"
#include "formats/tiff/geo.h"
#include "formats/tiff/samples.h"

typedef struct {
    TiffSurvey *survey;
    TiffShared *shared;
    const TiffFile *file;
    TiffFieldReader field_reader;
    bool takes_previews;
    bool cut_short; /* the walk ended at damage, which is being salvaged */
    bool saw_mask, rounds_samples, saw_later_captions, saw_later_notes;
    bool splits_at_palette;  /* two pages of one size fell into two sections, and one of them gives indices */
    bool gives_indices;      /* the last section */
    TiffSignature signature; /* of its first page */

    TiffPage first_page;
    Metadata *first_metadata;
    TiffFields *first_fields;
    Error damage;
    Reader *reader;
    int series;        /* of an OME-TIFF that has several */
    Range directories; /* that hold it, counted from 0 */
} Walk;

static int page_count(const TiffSurvey *survey) {
    return (int)(survey->directories.size / sizeof(uint64_t));
}

static Section *last_section(const TiffSurvey *survey) {
    return survey->sections.size ? (Section *)((char *)survey->sections.data + survey->sections.size) - 1
                                 : NULL;
}

TiffAddress tiff_page_address(const TiffSurvey *survey, int page) {
    const uint64_t *positions = survey->directories.data;
    int stored = survey->stack.pages ? 0 : page;
    for (int axis = 0; survey->stack.pages && axis < STACK_AXIS_COUNT; page /= survey->stack.lengths[axis++])
        stored += page % survey->stack.lengths[axis] * survey->stack.strides[axis];
    return (TiffAddress){positions[survey->page_step ? 0 : stored], size_mul(survey->page_step, stored)};
}

static bool fail_too_many_pages(const Walk *walk, Error *error) {
    return fail(error, "%s: over the limit of 1,000,000 pages", walk->file->input->name);
}

static bool tolerate_truncation(Walk *walk, Error *error) {
    walk->damage.failed = false;
    tiff_fail_truncated(walk->file, &walk->damage);
    return tiff_tolerate(walk->shared, &walk->damage, error);
}

static bool same_kind(const ImageInfo *a, const ImageInfo *b) {
    const Values *ours = &a->traits.values, *theirs = &b->traits.values;
    return a->shape.width == b->shape.width && a->shape.height == b->shape.height &&
           a->shape.channels == b->shape.channels && a->shape.type == b->shape.type &&
           a->traits.colour.model == b->traits.colour.model &&
           a->traits.colour.has_alpha == b->traits.colour.has_alpha &&
           a->traits.geometry.orientation == b->traits.geometry.orientation && ours->wide == theirs->wide &&
           ours->bilevel == theirs->bilevel && ours->white == theirs->white &&
           (!theirs->no_data.exists || no_data_equal(ours->no_data, theirs->no_data));
}

static bool begin_section(Walk *walk, const TiffDirectory *directory, const TiffPage *page, Error *error) {
    struct {
        Metadata metadata;
        TiffFields fields;
    } *about = arena_alloc(walk->field_reader.arena, 1, sizeof *about);
    if (!about)
        return fail_memory(error);
    Section section = {page->info, page_count(walk->survey), .is_stored_plainly = true, .piece_rows = 1,
                       .metadata = &about->metadata};
    section.info.shape.slices = 0;
    if (!section.first_page) {
        walk->first_page = *page;
        walk->first_metadata = &about->metadata;
        walk->first_fields = &about->fields;
    }
    tiff_tell_losses(walk->shared, directory, page);
    if (!tiff_read_metadata(&walk->field_reader, directory, page, &about->metadata, &about->fields, error))
        return false;
    tiff_read_georeference(&about->fields, &section.info.traits.geometry);
    return tiff_load_palette(walk->file, page, walk->field_reader.arena, &section.info.traits.colour.palette,
                             error) &&
           buffer_append(&walk->survey->sections, &section, sizeof section, error);
}

static void extend_section(Section *section, const TiffPage *page) {
    section->info.shape.slices++;
    section->sequential |= page->streamed;
    section->is_stored_plainly &= page->decoding == DECODE_RAW && tiff_rows_are_pixels(page);
    if (page->tiled || (page->decoding != DECODE_RAW && !page->streamed))
        section->piece_rows =
            int_max(section->piece_rows, int_min(page->block_rows, page->info.shape.height));
    /* A sequential section has a worker of its own. */
    size_t memory =
        size_max(tiff_worker_memory(page), size_max(section->shared_memory, section->worker_memory));
    section->shared_memory = section->sequential ? memory : 0;
    section->worker_memory = section->sequential ? 0 : memory;
}

/* Truncation is found here too, so that it fails a job that reads only the first rows. */
static bool add_page(Walk *walk, const TiffDirectory *directory, Error *error) {
    TiffPage page;
    TiffExtent extent;
    if (page_count(walk->survey) == MAX_SIDE)
        return fail_too_many_pages(walk, error);
    if (!tiff_describe_page(directory, &walk->shared->options->limits, &page, error) ||
        !tiff_locate_page(walk->file, &page, &extent, error) ||
        (!tiff_file_holds(walk->file, extent.position, extent.size) && !tolerate_truncation(walk, error)))
        return false;
    walk->rounds_samples |=
        page.bits > (page.number == NUMBER_FLOAT ? 32 : 24) && page.info.traits.values.wide == WIDE_NONE;
    TiffSignature signature = tiff_signature(directory, &page);
    const Section *section = last_section(walk->survey);
    if (!section || !same_kind(&section->info, &page.info) ||
        !tiff_signature_continues(walk->signature, signature)) {
        walk->splits_at_palette |= section && (walk->gives_indices || page.gives_indices) &&
                                   section->info.shape.width == page.info.shape.width &&
                                   section->info.shape.height == page.info.shape.height;
        walk->gives_indices = page.gives_indices;
        walk->signature = signature;
        if (!begin_section(walk, directory, &page, error))
            return false;
    }
    if (signature.unread_tags && signature.unread_tags != walk->signature.unread_tags)
        tiff_tell_losses(walk->shared, directory, &page);
    walk->saw_later_notes |= signature.notes && signature.notes != walk->signature.notes;
    walk->saw_later_captions |= signature.captions && signature.captions != walk->signature.captions;
    extend_section(last_section(walk->survey), &page);
    return buffer_append(&walk->survey->directories, &directory->position, sizeof(uint64_t), error);
}

static bool visit(Walk *walk, const TiffDirectory *directory, Error *error) {
    uint64_t flags = tiff_integer(directory, TAG_SUBFILE_FLAGS, 0, error);
    bool is_preview = (flags & SUBFILE_REDUCED) ||
                      tiff_integer(directory, TAG_OLD_SUBFILE_TYPE, 0, error) == OLD_SUBFILE_REDUCED;
    if (flags & SUBFILE_MASK) {
        walk->saw_mask = true;
        return true;
    }
    if (is_preview && walk->takes_previews && tiff_find(directory, TAG_SUBDIRECTORIES))
        return tiff_fail_unsupported(walk->file, "its image in a SubIFD, as in raw camera files,", error);
    return (is_preview && !walk->takes_previews) || add_page(walk, directory, error);
}

/* A loop is found as Brent does it: by a mark that moves up at each power of two. */
static bool walk_directories(Walk *walk, Error *error) {
    TiffDirectory directory;
    Error damage = {0};
    uint64_t position = walk->file->first_directory, mark = 0;
    for (uint64_t step = 1; position && step <= (uint64_t)walk->directories.end;
         step++, position = directory.next) {
        if (position == mark)
            return tiff_fail_corrupt(walk->file, "its directories form a loop", error);
        if (!(step & (step - 1)))
            mark = position;
        if (!tiff_read_directory(walk->file, position, &directory, &damage)) {
            walk->cut_short = true;
            return page_count(walk->survey) ? tiff_tolerate(walk->shared, &damage, error)
                                            : fail_like(error, &damage);
        }
        if (step > (uint64_t)walk->directories.start && !visit(walk, &directory, error))
            return false;
    }
    return true;
}

/* A stack with one directory keeps its other pages straight after the first. Programs that save one page of
 * a stack leave its description, and that file ends with the page or with its directory. */
static bool find_hidden_pages(Walk *walk, int pages, bool *found, Error *error) {
    const TiffPage *page = &walk->first_page;
    size_t step = size_mul(size_mul(page->row_bytes, page->info.shape.height), page->planes);
    TiffExtent extent;
    if (!tiff_locate_page(walk->file, page, &extent, error))
        return false;
    size_t whole = size_mul(step, pages);
    bool in_the_way = page->directory > extent.position && page->directory - extent.position < whole;
    bool one_page_long = walk->file->input->size - size_add(extent.position, step) <= 1 && step > 1;
    *found = page->decoding == DECODE_RAW && !page->tiled && extent.size == step && !in_the_way &&
             (!one_page_long || walk->cut_short);
    if (!*found)
        return true;
    walk->survey->page_step = step;
    if (pages > MAX_SIDE)
        return fail_too_many_pages(walk, error);
    return tiff_file_holds(walk->file, extent.position, whole) || tolerate_truncation(walk, error);
}

static void adopt_stack(Walk *walk, const Stack *stack) {
    Section *section = last_section(walk->survey);
    ImageInfo *info = &section->info;
    Calibration *calibration = &walk->first_fields->calibration;
    info->shape.stack_channels = stack->lengths[STACK_CHANNEL];
    info->shape.slices = stack->lengths[STACK_SLICE];
    info->shape.frames = stack->lengths[STACK_FRAME];
    info->traits.geometry.cohesion = stack->pages > 1 ? PAGES_STACKED : PAGES_LOOSE;
    *calibration = stack->calibration;
    const double *size = stack->calibration.pixel_size;
    if (size[0] > 0 && size[1] > 0)
        walk->first_metadata->resolution = (Resolution){1 / size[0], 1 / size[1], UNIT_NONE};
    else if (stack->calibration.units[AXIS_X][0] && walk->first_metadata->resolution.x == 0)
        walk->first_metadata->resolution = (Resolution){1, 1, UNIT_NONE};
    walk->survey->stack = *stack;
    calibration->describes_stack = true;
    calibration_place(calibration, walk->first_metadata->resolution, info);
    calibration_take_linear(calibration, section);
    const char *function = calibration->value_function;
    walk->first_metadata->calibrated |= function[0] != 0;
    walk->first_metadata->tiff_meaning += checksum_crc(0, function, strlen(function));
    ImagejExtras *extras = &walk->first_fields->extras;
    extras->shape = info->shape;
    for (int axis = 0, stride = 1; axis < STACK_AXIS_COUNT; stride *= stack->lengths[axis++])
        extras->reordered |= stack->lengths[axis] > 1 && stack->strides[axis] != stride;
    if (info->shape.stack_channels > 1 && imagej_has_channel_tables(extras))
        info->traits.colour.palette = NULL; /* it is only one channel's */
}

static bool read_ome(Walk *walk, const char *description, Stack *stack, bool *says_more, Error *error) {
    Shape stored = walk->first_page.info.shape;
    stored.channels = walk->first_page.samples;
    OmeImage image;
    if (!ome_parse(description, walk->reader, walk->series, walk->directories.start, stored,
                   page_count(walk->survey), &image, error))
        return false;
    *stack = image.stack;
    *says_more = image.says_more;
    Provenance *source = &last_section(walk->survey)->info.traits.source;
    source->channel_names = image.channel_names;
    source->named_channels = image.named_channels;
    walk->first_metadata->is_ome = true;
    if (image.has_other_attributes)
        walk->first_metadata->passed_over = "the image's name, or notes on its channels";
    return true;
}

static bool apply_description(Walk *walk, const char *description, int metamorph_planes, Error *error) {
    const char *name = walk->file->input->name;
    int pages = page_count(walk->survey);
    bool is_uniform = walk->survey->sections.size == sizeof(Section), fits = false;
    bool says_more =
        !imagej_describes(description) && description[0] != '{' && strncmp(description, "shape=", 6) != 0;
    Stack stack = {metamorph_planes, {1, metamorph_planes, 1}, {1, 1, 1}};
    if (imagej_describes(description)) {
        stack = imagej_parse(description, walk->first_page.samples);
    } else if (ome_describes(description)) {
        if (!read_ome(walk, description, &stack, &says_more, error))
            return false;
    } else if (description[0] == '{' && strstr(description, "\"truncated\": true")) {
        return tiff_fail_unsupported(walk->file, "one directory for a whole array (tifffile's truncate=True)",
                                     error);
    }
    if (description[0] == '{' && !stack.pages)
        stack = tifffile_parse(description, pages);
    if (description_is_structural(description) && says_more)
        loss_report(&walk->shared->options->losses, LOSS_OF_NOTES, name,
                    "the microscope's description, but for axes, spacing and channel names");
    if (description[0] == '{' && description_is_structural(description) &&
        tifffile_has_users_keys(description))
        walk->first_metadata->passed_over = "the notes in its description";
    if (imagej_describes(description) && !imagej_other_lines(description, walk->first_fields->imagej_lines))
        walk->first_metadata->passed_over = "the notes in its description";
    if (!stack.pages)
        return true;
    if (stack.pages > pages && (pages == 1 || (walk->cut_short && is_uniform)) &&
        !find_hidden_pages(walk, stack.pages, &fits, error))
        return false;
    if (fits || (stack.pages == pages && is_uniform))
        adopt_stack(walk, &stack);
    else
        loss_report(&walk->shared->options->losses, LOSS_OF_EXTRAS, name,
                    "a description of a stack of %d that does not fit the file's pages", stack.pages);
    return true;
}

static bool read_description(Walk *walk, Error *error) {
    TiffDirectory directory;
    Arena scratch = {0};
    void *text = NULL;
    uint64_t position =
        walk->directories.start > 0 ? walk->file->first_directory : walk->first_page.directory;
    if (!tiff_read_directory(walk->file, position, &directory, error))
        return false;
    const TiffEntry *planes = tiff_find(&directory, TAG_METAMORPH_PLANES);
    int plane_count =
        planes && page_count(walk->survey) == 1 ? (int)size_min(planes->count, MAX_SIDE + 1) : 0;
    bool done = tiff_load_entry(&walk->field_reader, tiff_find(&directory, TAG_DESCRIPTION), &scratch, &text,
                                error) &&
                apply_description(walk, text ? text : "", plane_count, error);
    arena_free(&scratch);
    return done;
}

static bool is_from_imagej(const TiffFile *file) {
    TiffDirectory directory;
    char start[16] = "";
    if (tiff_read_directory(file, file->first_directory, &directory, &(Error){0}))
        tiff_text_start(&directory, TAG_DESCRIPTION, start, sizeof start);
    return imagej_describes(start);
}

/* A lone page is one that was cut out of such a file, and still has its description. What is wrong with the
 * directory is found by the walk. */
static bool find_series(Walk *walk, Error *error) {
    TiffDirectory directory;
    if (!tiff_read_directory(walk->file, walk->file->first_directory, &directory, &(Error){0}) ||
        !directory.next)
        return true;
    Arena scratch = {0};
    void *text = NULL;
    bool is_found = tiff_load_entry(&walk->field_reader, tiff_find(&directory, TAG_DESCRIPTION), &scratch,
                                    &text, error) &&
                    (!text || !ome_describes(text) ||
                     ome_pick_series(text, walk->reader, &walk->series, &walk->directories, error));
    arena_free(&scratch);
    return is_found;
}

static bool find_pages(Walk *walk, Error *error) {
    if (!walk_directories(walk, error))
        return false;
    /* A level cut out of a pyramid is still marked as reduced. */
    walk->takes_previews = !walk->first_fields;
    return !walk->takes_previews || walk_directories(walk, error);
}

bool tiff_survey(TiffShared *shared, Reader *reader, TiffSurvey *survey, Error *error) {
    if (shared->file.palettes != PALETTE_INDEXED && is_from_imagej(&shared->file))
        shared->file.palettes = PALETTE_VIEW;
    Walk walk = {survey,           shared,
                 &shared->file,    {shared, &reader->arena},
                 .reader = reader, .directories = {0, INT32_MAX}};
    const char *name = shared->file.input->name;
    if (!find_series(&walk, error) || !find_pages(&walk, error))
        return false;
    if (!walk.first_fields && reader->series_count > 1)
        return fail(error, "%s: image %d is not in this file", name, walk.series);
    if (!walk.first_fields)
        return tiff_fail_unsupported(walk.file, "only a transparency mask", error);
    /* Indices only stand for colours here, and as colours the pages may be one volume. */
    if (walk.splits_at_palette && shared->file.palettes == PALETTE_RETAINED) {
        shared->file.palettes = PALETTE_APPLIED;
        survey->sections.size = survey->directories.size = 0;
        return tiff_survey(shared, reader, survey, error);
    }
    if (walk.saw_mask)
        loss_report(&shared->options->losses, LOSS_OF_CONTENT, name, LOST_MASK);
    /* ImageJ's stacks repeat their description, or label slices in a tag of their own. */
    if (walk.saw_later_captions && shared->file.palettes != PALETTE_VIEW)
        loss_report(&shared->options->losses, LOSS_OF_NOTES, name,
                    "the descriptions and names of its later pages");
    if (walk.saw_later_notes)
        walk.first_metadata->passed_over = "the dates, credits, EXIF or XMP of its later pages";
    if (walk.rounds_samples)
        loss_report(&shared->options->losses, LOSS_OF_CONTENT, name, LOST_DIGITS);
    return read_description(&walk, error);
}
