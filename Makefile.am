WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 -Wundef \
	-Wno-missing-field-initializers
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir)/tests $(CODECS_CFLAGS) $(TIFF_CFLAGS) $(ISAL_CFLAGS) \
	$(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(OPENMP_CFLAGS) -fno-math-errno $(WARNINGS) $(WERROR)
ARFLAGS = cr

# The product

bin_PROGRAMS = imfilt
imfilt_SOURCES = src/cli/main.c
imfilt_LDADD = $(product_libraries) $(CODECS_LIBS) $(ISAL_LIBS)

noinst_LIBRARIES = libimfilt.a libgeneric.a
libimfilt_a_SOURCES = $(product_sources)

# The vector loops are compiled once for each instruction set.
LOOP_CFLAGS = $(AM_CFLAGS) -ffp-contract=$(FP_CONTRACT)
libgeneric_a_SOURCES = $(loop_sources)
libgeneric_a_CFLAGS = $(LOOP_CFLAGS)
if X86_64
noinst_LIBRARIES += libavx2.a libavx512.a
libavx2_a_SOURCES = $(loop_sources)
libavx2_a_CFLAGS = $(LOOP_CFLAGS) -DBUILD_AVX2 -mavx2 -mfma
libavx512_a_SOURCES = $(loop_sources)
libavx512_a_CFLAGS = $(LOOP_CFLAGS) -DBUILD_AVX512 -mavx2 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl
endif
product_libraries = $(noinst_LIBRARIES) libimfilt.a

# The manual and the completions come from the program's own descriptors.

dist_man_MANS = man/imfilt.1

update-man: imfilt$(EXEEXT)
	./imfilt --generate=man <$(srcdir)/man/imfilt.1.in >imfilt.1.new
	mv imfilt.1.new $(srcdir)/man/imfilt.1

if NATIVE
bashdir = $(datadir)/bash-completion/completions
zshdir = $(datadir)/zsh/site-functions
fishdir = $(datadir)/fish/vendor_completions.d
bash_DATA = completions/bash/imfilt
zsh_DATA = completions/zsh/_imfilt
fish_DATA = completions/fish/imfilt.fish
CLEANFILES = $(bash_DATA) $(zsh_DATA) $(fish_DATA)

$(bash_DATA) $(zsh_DATA) $(fish_DATA): imfilt$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ./imfilt --generate=`basename $(@D)` >$@.new && mv $@.new $@
endif

# Tests. A fuzz target has no main(), so it gets the one that replays its seeds.

if HAVE_CMOCKA
check_PROGRAMS = $(unit_tests) $(fuzz_targets)
check_LIBRARIES = libsupport.a
libsupport_a_SOURCES = $(support_sources) tests/fuzz/replay.c
LDADD = libsupport.a $(imfilt_LDADD) $(TIFF_LIBS) $(CMOCKA_LIBS)
$(check_PROGRAMS): $(check_LIBRARIES) $(noinst_LIBRARIES)

check-local: imfilt$(EXEEXT) $(check_PROGRAMS)
	@srcdir=$(srcdir) IMFILT=./imfilt$(EXEEXT) $(SHELL) $(srcdir)/tests/run $(check_PROGRAMS)
else
check-local:
	@echo "the tests need cmocka: install it and run configure again" >&2; exit 1
endif

installcheck-local:
	$(DESTDIR)$(bindir)/imfilt$(EXEEXT) 'gaussian 2 | resize 50%' $(srcdir)/samples/photo.jpg -t png -o /dev/null

bench: imfilt$(EXEEXT)
	$(MAKE) -C $(srcdir)/bench IMFILT=$(abs_builddir)/imfilt$(EXEEXT)

.PHONY: bench update-man

# The folder bench/ cannot be listed whole, since its name is a target.
EXTRA_DIST = LICENSE README.md bootstrap docs samples man/imfilt.1.in tests/cli tests/fuzz/seeds tests/run \
	bench/Makefile bench/compare.py bench/peers.py bench/plot.py bench/sweep.py bench/timing.py

# Lists

product_sources = \
	src/base/arena.c \
	src/base/arena.h \
	src/base/clock.h \
	src/base/error.c \
	src/base/error.h \
	src/base/hash.h \
	src/base/image.c \
	src/base/image.h \
	src/base/limits.c \
	src/base/limits.h \
	src/base/once.c \
	src/base/once.h \
	src/base/palette.c \
	src/base/palette.h \
	src/base/paths.h \
	src/base/samples.h \
	src/base/signal_lock.h \
	src/base/sizes.h \
	src/cli/batch.c \
	src/cli/batch.h \
	src/cli/budget.c \
	src/cli/budget.h \
	src/cli/clipping.c \
	src/cli/clipping.h \
	src/cli/collisions.c \
	src/cli/collisions.h \
	src/cli/completions.c \
	src/cli/depfile.c \
	src/cli/depfile.h \
	src/cli/escape.c \
	src/cli/escape.h \
	src/cli/explain.c \
	src/cli/explain.h \
	src/cli/generate.h \
	src/cli/help.c \
	src/cli/help.h \
	src/cli/info.c \
	src/cli/info.h \
	src/cli/inputs.c \
	src/cli/inputs.h \
	src/cli/job.c \
	src/cli/job.h \
	src/cli/jobserver.c \
	src/cli/jobserver.h \
	src/cli/machine.c \
	src/cli/machine.h \
	src/cli/make_rules.c \
	src/cli/make_rules.h \
	src/cli/man.c \
	src/cli/names.c \
	src/cli/names.h \
	src/cli/option_table.c \
	src/cli/option_table.h \
	src/cli/options.c \
	src/cli/options.h \
	src/cli/progress.c \
	src/cli/progress.h \
	src/cli/report.c \
	src/cli/report.h \
	src/cli/tasks.c \
	src/cli/tasks.h \
	src/cli/wording.c \
	src/cli/wording.h \
	src/engine/buffers.c \
	src/engine/buffers.h \
	src/engine/compute.c \
	src/engine/engine.h \
	src/engine/fuse.c \
	src/engine/gather.c \
	src/engine/graph.c \
	src/engine/graph.h \
	src/engine/order.c \
	src/engine/plan.c \
	src/engine/plan.h \
	src/engine/range.c \
	src/engine/range.h \
	src/engine/scheduler.c \
	src/engine/threads.c \
	src/engine/tiling.c \
	src/engine/transfer.c \
	src/engine/worker.h \
	src/engine/workspace.c \
	src/filters/alpha.c \
	src/filters/alpha.h \
	src/filters/arithmetic.c \
	src/filters/blur.c \
	src/filters/build.c \
	src/filters/build.h \
	src/filters/canny.c \
	src/filters/channels.c \
	src/filters/colour.c \
	src/filters/colour.h \
	src/filters/convlayer.c \
	src/filters/copy.c \
	src/filters/deconvolve.c \
	src/filters/direct.c \
	src/filters/direct.h \
	src/filters/edges.c \
	src/filters/edges.h \
	src/filters/expr.c \
	src/filters/expression.c \
	src/filters/expression.h \
	src/filters/extremes.c \
	src/filters/extremes.h \
	src/filters/filter.h \
	src/filters/formula.c \
	src/filters/formula.h \
	src/filters/formula_tile.c \
	src/filters/formula_tile.h \
	src/filters/fourier.c \
	src/filters/fourier.h \
	src/filters/gabor.c \
	src/filters/gaussian.c \
	src/filters/geometry.c \
	src/filters/hyperstack.c \
	src/filters/hyperstack.h \
	src/filters/kernel.c \
	src/filters/layer_geometry.c \
	src/filters/layer_geometry.h \
	src/filters/layer_mix.c \
	src/filters/layer_mix.h \
	src/filters/linear.c \
	src/filters/linear.h \
	src/filters/lookup.c \
	src/filters/lookup.h \
	src/filters/morphology.c \
	src/filters/move.c \
	src/filters/move.h \
	src/filters/narrow.c \
	src/filters/narrow.h \
	src/filters/no_data.c \
	src/filters/no_data.h \
	src/filters/output.c \
	src/filters/page.c \
	src/filters/per_sample.c \
	src/filters/per_sample.h \
	src/filters/pointwise.c \
	src/filters/pointwise.h \
	src/filters/program.c \
	src/filters/program.h \
	src/filters/project.c \
	src/filters/rank.c \
	src/filters/rank.h \
	src/filters/rank_large.c \
	src/filters/rank_small.c \
	src/filters/rank_sort.c \
	src/filters/rank_sort.h \
	src/filters/registry.c \
	src/filters/resample.c \
	src/filters/resample.h \
	src/filters/resize.c \
	src/filters/save.c \
	src/filters/statistics.c \
	src/filters/statistics.h \
	src/filters/stencil.c \
	src/filters/threshold.c \
	src/filters/tone.c \
	src/filters/unsharp.c \
	src/filters/window.c \
	src/filters/window.h \
	src/io/blob.c \
	src/io/blob.h \
	src/io/bytes.c \
	src/io/bytes.h \
	src/io/cmyk.c \
	src/io/cmyk.h \
	src/io/codec.h \
	src/io/colour_label.c \
	src/io/colour_label.h \
	src/io/csv.c \
	src/io/deflate.c \
	src/io/deflate.h \
	src/io/deflate_runs.c \
	src/io/deflate_runs.h \
	src/io/descriptor.c \
	src/io/descriptor.h \
	src/io/destination.c \
	src/io/destination.h \
	src/io/exif.c \
	src/io/exif.h \
	src/io/exif_blob.c \
	src/io/format.c \
	src/io/format.h \
	src/io/inflate.c \
	src/io/input.c \
	src/io/input.h \
	src/io/iptc.c \
	src/io/iptc.h \
	src/io/jpeg/collect.c \
	src/io/jpeg/decode.c \
	src/io/jpeg/encode.c \
	src/io/jpeg/header.c \
	src/io/jpeg/library.c \
	src/io/jpeg/library.h \
	src/io/jpeg/segments.h \
	src/io/losses.c \
	src/io/losses.h \
	src/io/metadata.c \
	src/io/metadata.h \
	src/io/output.c \
	src/io/output.h \
	src/io/png/chunks.h \
	src/io/png/collect.c \
	src/io/png/decode.c \
	src/io/png/encode.c \
	src/io/png/header.c \
	src/io/png/loops.h \
	src/io/png/stream.c \
	src/io/png/stream.h \
	src/io/pnm.c \
	src/io/profile.c \
	src/io/profile.h \
	src/io/reader.c \
	src/io/reader.h \
	src/io/source.c \
	src/io/stack.c \
	src/io/temporary.c \
	src/io/temporary.h \
	src/io/tiff/buffer.h \
	src/io/tiff/container.c \
	src/io/tiff/container.h \
	src/io/tiff/cursor.c \
	src/io/tiff/cursor.h \
	src/io/tiff/decoder.c \
	src/io/tiff/directory.c \
	src/io/tiff/directory.h \
	src/io/tiff/dropped.c \
	src/io/tiff/encoder.c \
	src/io/tiff/fields.c \
	src/io/tiff/fields.h \
	src/io/tiff/gdal.c \
	src/io/tiff/gdal.h \
	src/io/tiff/geo.c \
	src/io/tiff/geo.h \
	src/io/tiff/imagej.c \
	src/io/tiff/imagej_extras.c \
	src/io/tiff/imagej_extras.h \
	src/io/tiff/labels.c \
	src/io/tiff/labels.h \
	src/io/tiff/lane.c \
	src/io/tiff/lane.h \
	src/io/tiff/library.c \
	src/io/tiff/library.h \
	src/io/tiff/loader.c \
	src/io/tiff/loader.h \
	src/io/tiff/ome.c \
	src/io/tiff/page.c \
	src/io/tiff/page.h \
	src/io/tiff/predictor.c \
	src/io/tiff/predictor.h \
	src/io/tiff/samples.c \
	src/io/tiff/samples.h \
	src/io/tiff/stack.h \
	src/io/tiff/survey.c \
	src/io/tiff/survey.h \
	src/io/tiff/table.c \
	src/io/tiff/table.h \
	src/io/tiff/tags.h \
	src/io/tiff/xml.c \
	src/io/tiff/xml.h \
	src/io/writer.c \
	src/io/writer.h \
	src/io/xmp.c \
	src/pipeline/arguments.c \
	src/pipeline/cells.c \
	src/pipeline/cells.h \
	src/pipeline/census.c \
	src/pipeline/census.h \
	src/pipeline/choices.h \
	src/pipeline/expression.c \
	src/pipeline/files.c \
	src/pipeline/grammar.c \
	src/pipeline/grid.c \
	src/pipeline/grid.h \
	src/pipeline/grid_image.c \
	src/pipeline/grid_npy.c \
	src/pipeline/grid_text.c \
	src/pipeline/nearest.c \
	src/pipeline/nearest.h \
	src/pipeline/numbers.c \
	src/pipeline/parser.h \
	src/pipeline/pipeline.c \
	src/pipeline/pipeline.h \
	src/pipeline/table.c \
	src/pipeline/table.h \
	src/pipeline/text.c \
	src/pipeline/text.h \
	src/pipeline/tokens.c \
	src/pipeline/tokens.h \
	src/pipeline/values.c \
	src/pipeline/windows.c \
	src/simd/convolve.h \
	src/simd/extremes.h \
	src/simd/formula.h \
	src/simd/fourier.h \
	src/simd/layer.h \
	src/simd/level.c \
	src/simd/level.h \
	src/simd/png.h \
	src/simd/point.h \
	src/simd/samples.h \
	src/simd/selection.h \
	src/simd/sliding.h \
	src/simd/steps.h \
	src/simd/symmetric.h

loop_sources = \
	src/simd/loops/columns.h \
	src/simd/loops/convolve.c \
	src/simd/loops/elementary.h \
	src/simd/loops/extremes.c \
	src/simd/loops/formula.c \
	src/simd/loops/fourier.c \
	src/simd/loops/lanes.h \
	src/simd/loops/layer.c \
	src/simd/loops/light.h \
	src/simd/loops/png.c \
	src/simd/loops/point.c \
	src/simd/loops/point_loop.h \
	src/simd/loops/samples.c \
	src/simd/loops/selection.c \
	src/simd/loops/sliding.c \
	src/simd/loops/steps.c \
	src/simd/loops/symmetric.c \
	src/simd/loops/transpose.h \
	src/simd/loops/vector.h

support_sources = \
	tests/support/contract.c \
	tests/support/contract.h \
	tests/support/definitions.c \
	tests/support/definitions.h \
	tests/support/evaluate.c \
	tests/support/evaluate.h \
	tests/support/folder.c \
	tests/support/folder.h \
	tests/support/grids.c \
	tests/support/grids.h \
	tests/support/image_files.c \
	tests/support/image_files.h \
	tests/support/mapping.h \
	tests/support/pictures.c \
	tests/support/pictures.h \
	tests/support/png_files.c \
	tests/support/png_files.h \
	tests/support/rasters.c \
	tests/support/rasters.h \
	tests/support/tiffs.c \
	tests/support/tiffs.h \
	tests/support/tiffs_make.c

unit_tests = \
	tests/unit/test_alpha_and_depth \
	tests/unit/test_convlayer \
	tests/unit/test_deflate \
	tests/unit/test_detail \
	tests/unit/test_engine \
	tests/unit/test_expr \
	tests/unit/test_formats \
	tests/unit/test_formula_loops \
	tests/unit/test_jpeg \
	tests/unit/test_kernel_text \
	tests/unit/test_linear \
	tests/unit/test_machine \
	tests/unit/test_metadata \
	tests/unit/test_morphology \
	tests/unit/test_npy \
	tests/unit/test_output \
	tests/unit/test_pipeline \
	tests/unit/test_png \
	tests/unit/test_png_loops \
	tests/unit/test_rank \
	tests/unit/test_rearrange \
	tests/unit/test_resize \
	tests/unit/test_sample_loops \
	tests/unit/test_stencil \
	tests/unit/test_tiff_faults \
	tests/unit/test_tiff_read \
	tests/unit/test_tiff_stacks \
	tests/unit/test_tiff_write \
	tests/unit/test_tone \
	tests/unit/test_values

fuzz_targets = \
	tests/fuzz/fuzz_expression \
	tests/fuzz/fuzz_kernel_text \
	tests/fuzz/fuzz_metadata \
	tests/fuzz/fuzz_npy \
	tests/fuzz/fuzz_pipeline \
	tests/fuzz/fuzz_png \
	tests/fuzz/fuzz_pnm \
	tests/fuzz/fuzz_reader \
	tests/fuzz/fuzz_tiff
