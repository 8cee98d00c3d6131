WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 -Wundef \
	-Wno-missing-field-initializers
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir)/tests $(CODECS_CFLAGS) $(ISAL_CFLAGS) \
	$(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(OPENMP_CFLAGS) -fno-math-errno $(WARNINGS) $(WERROR)
ARFLAGS = cr

# The product

bin_PROGRAMS = imfilt
imfilt_SOURCES = src/cli/main.c
linked_libraries = $(product_libraries) $(CODECS_LIBS) $(ISAL_LIBS)
imfilt_LDADD = $(linked_libraries) $(OPENMP_LIBS)

noinst_LIBRARIES = libimfilt.a libgeneric.a
libimfilt_a_SOURCES = $(product_sources)

# The texts of the device's programs become arrays, each named after its file.
device_texts = $(device_programs) src/device/header.h src/simd/steps.h src/simd/operations.h
if HAVE_OPENCL
libimfilt_a_SOURCES += $(device_sources)
nodist_libimfilt_a_SOURCES = device_texts.c
else
libimfilt_a_SOURCES += src/device/absent.c
endif
MOSTLYCLEANFILES = device_texts.c

device_texts.c: $(device_texts)
	$(AM_V_GEN)for file in $(device_texts); do \
		echo "const char `basename $$file | sed 's/\..*//'`_text[] = {"; \
		od -An -v -tu1 $(srcdir)/$$file | sed 's/[0-9][0-9]*/&,/g'; \
		echo '0};'; \
	done >$@.new && mv $@.new $@

# The vector loops are compiled once for each instruction set.
LOOP_CFLAGS = $(AM_CFLAGS) -ffp-contract=$(FP_CONTRACT)
libgeneric_a_SOURCES = $(loop_sources)
libgeneric_a_CFLAGS = $(LOOP_CFLAGS)
if X86_64
noinst_LIBRARIES += libavx2.a libavx512.a
libavx2_a_SOURCES = $(loop_sources)
libavx2_a_CFLAGS = $(LOOP_CFLAGS) -DBUILD_AVX2 -mavx2 -mfma -mbmi -mbmi2 -mlzcnt
libavx512_a_SOURCES = $(loop_sources)
libavx512_a_CFLAGS = $(LOOP_CFLAGS) -DBUILD_AVX512 -mavx2 -mfma -mbmi -mbmi2 -mlzcnt -mavx512f -mavx512bw -mavx512dq -mavx512vl
endif
product_libraries = $(noinst_LIBRARIES) libimfilt.a

# The manual and the completions come from the program's own descriptors.

dist_man_MANS = man/imfilt.1
doc_DATA = NEWS docs/guide.md docs/large-images.md docs/science-formats.md \
	docs/cookbook.md docs/cookbook-science.md docs/translations.md \
	docs/tables.md docs/batch.md docs/formats.md docs/tiff.md docs/kernels.md docs/devices.md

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
LDADD = libsupport.a $(linked_libraries) $(TEST_LIBS) $(CMOCKA_LIBS)
$(check_PROGRAMS): $(check_LIBRARIES) $(noinst_LIBRARIES)

check-local: imfilt$(EXEEXT) $(check_PROGRAMS)
	@srcdir=$(srcdir) IMFILT=./imfilt$(EXEEXT) $(SHELL) $(srcdir)/tests/run $(check_PROGRAMS)
else
check-local:
	@echo "the tests need cmocka: install it and run configure again" >&2; exit 1
endif

clean-local:
	rm -rf tests/cache

installcheck-local:
	$(DESTDIR)$(bindir)/imfilt$(EXEEXT) 'gaussian 2 | resize 50%' $(srcdir)/samples/photo.jpg -t png -o /dev/null

bench: imfilt$(EXEEXT)
	$(MAKE) -C $(srcdir)/bench IMFILT=$(abs_builddir)/imfilt$(EXEEXT)

.PHONY: bench update-man

# The folder bench/ cannot be listed whole, since its name is a target.
EXTRA_DIST = $(device_programs) LICENSE README.md bootstrap docs samples man/imfilt.1.in tests/cli tests/fuzz/seeds tests/run \
	bench/Makefile bench/compare.py bench/costs.py bench/device.py bench/heavy.py bench/objects.py bench/peers.py \
	bench/plot.py bench/sweep.py bench/threads.py bench/timing.py

# Lists

product_sources = \
	src/base/arena.c \
	src/base/arena.h \
	src/base/blob.c \
	src/base/blob.h \
	src/base/box.c \
	src/base/box.h \
	src/base/buffer.h \
	src/base/bytes.c \
	src/base/bytes.h \
	src/base/choices.h \
	src/base/digest.h \
	src/base/error.c \
	src/base/error.h \
	src/base/geometry.c \
	src/base/geometry.h \
	src/base/hash.h \
	src/base/image.c \
	src/base/image.h \
	src/base/limits.c \
	src/base/limits.h \
	src/base/loss.c \
	src/base/loss.h \
	src/base/matrix.c \
	src/base/matrix.h \
	src/base/once.c \
	src/base/once.h \
	src/base/palette.c \
	src/base/palette.h \
	src/base/paths.c \
	src/base/paths.h \
	src/base/poison.h \
	src/base/region.h \
	src/base/samples.h \
	src/base/shape.c \
	src/base/shape.h \
	src/base/sizes.h \
	src/base/table.h \
	src/base/template.c \
	src/base/template.h \
	src/base/text.c \
	src/base/text.h \
	src/base/units.c \
	src/base/units.h \
	src/base/values.c \
	src/base/values.h \
	src/cli/batch/backlog.c \
	src/cli/batch/backlog.h \
	src/cli/batch/batch.c \
	src/cli/batch/batch.h \
	src/cli/batch/checks.c \
	src/cli/batch/checks.h \
	src/cli/batch/collisions.c \
	src/cli/batch/collisions.h \
	src/cli/batch/jobs.c \
	src/cli/batch/jobs.h \
	src/cli/batch/request.c \
	src/cli/batch/request.h \
	src/cli/batch/stream.c \
	src/cli/batch/stream.h \
	src/cli/batch/table_file.c \
	src/cli/batch/table_file.h \
	src/cli/batch/update.c \
	src/cli/batch/update.h \
	src/cli/command.c \
	src/cli/command.h \
	src/cli/escape.c \
	src/cli/escape.h \
	src/cli/explain.c \
	src/cli/explain.h \
	src/cli/help/completions.c \
	src/cli/help/generate.h \
	src/cli/help/help.c \
	src/cli/help/help.h \
	src/cli/help/man.c \
	src/cli/help/wording.c \
	src/cli/help/wording.h \
	src/cli/info.c \
	src/cli/info.h \
	src/cli/inputs.c \
	src/cli/inputs.h \
	src/cli/make/depfile.c \
	src/cli/make/depfile.h \
	src/cli/make/jobserver.c \
	src/cli/make/jobserver.h \
	src/cli/make/rules.c \
	src/cli/make/rules.h \
	src/cli/option_table.c \
	src/cli/option_table.h \
	src/cli/options.c \
	src/cli/options.h \
	src/cli/progress.c \
	src/cli/progress.h \
	src/cli/report.c \
	src/cli/report.h \
	src/cli/show/bars.c \
	src/cli/show/chafa.c \
	src/cli/show/chafa.h \
	src/cli/show/picture.c \
	src/cli/show/show.h \
	src/cli/show/terminal.c \
	src/cli/show/terminal.h \
	src/cli/table_text.c \
	src/cli/table_text.h \
	src/device/device.h \
	src/engine/bands.c \
	src/engine/board.c \
	src/engine/board.h \
	src/engine/budget.c \
	src/engine/buffers.c \
	src/engine/buffers.h \
	src/engine/checks.c \
	src/engine/checks.h \
	src/engine/compute.c \
	src/engine/engine.h \
	src/engine/extents.c \
	src/engine/fuse.c \
	src/engine/gather.c \
	src/engine/graph.c \
	src/engine/graph.h \
	src/engine/group.c \
	src/engine/halving.c \
	src/engine/halving.h \
	src/engine/order.c \
	src/engine/plan.h \
	src/engine/planning.c \
	src/engine/range.c \
	src/engine/range.h \
	src/engine/ready.c \
	src/engine/ready.h \
	src/engine/scheduler.c \
	src/engine/stopwatch.c \
	src/engine/stopwatch.h \
	src/engine/tiling.c \
	src/engine/timings.h \
	src/engine/transfer.c \
	src/engine/worker.h \
	src/engine/workspace.c \
	src/filters/detail/bilateral.c \
	src/filters/detail/clahe.c \
	src/filters/detail/nlmeans.c \
	src/filters/edges/canny.c \
	src/filters/edges/ridges.c \
	src/filters/edges/sobel.c \
	src/filters/files/as.c \
	src/filters/files/copy.c \
	src/filters/files/load.c \
	src/filters/files/save.c \
	src/filters/formula/expr.c \
	src/filters/formula/stencil.c \
	src/filters/geometry/align.c \
	src/filters/geometry/canvas.c \
	src/filters/geometry/page.c \
	src/filters/geometry/project.c \
	src/filters/geometry/resize.c \
	src/filters/geometry/resize.h \
	src/filters/geometry/warp.c \
	src/filters/geometry/warping.c \
	src/filters/geometry/warping.h \
	src/filters/layout/montage.c \
	src/filters/layout/over.c \
	src/filters/layout/tile.c \
	src/filters/linear/convlayer.c \
	src/filters/linear/convlayer_geometry.c \
	src/filters/linear/convlayer_geometry.h \
	src/filters/linear/deconvolve.c \
	src/filters/linear/gabor.c \
	src/filters/linear/gaussian.c \
	src/filters/linear/kernel.c \
	src/filters/linear/unsharp.c \
	src/filters/morphology/morphology.c \
	src/filters/morphology/rank.c \
	src/filters/objects/distance.c \
	src/filters/objects/label.c \
	src/filters/objects/watershed.c \
	src/filters/registry.c \
	src/filters/registry.h \
	src/filters/tables/compare.c \
	src/filters/tables/measure.c \
	src/filters/tables/peaks.c \
	src/filters/tables/stats.c \
	src/filters/tables/tabulation.c \
	src/filters/tables/tabulation.h \
	src/filters/tone/alpha.c \
	src/filters/tone/arithmetic.c \
	src/filters/tone/channels.c \
	src/filters/tone/colormap.c \
	src/filters/tone/hue.c \
	src/filters/tone/quantize.c \
	src/filters/tone/srgb.c \
	src/filters/tone/threshold.c \
	src/filters/tone/tone.c \
	src/formats/avif/decode.c \
	src/formats/avif/encode.c \
	src/formats/avif/library.c \
	src/formats/avif/library.h \
	src/formats/bmp/bmp.c \
	src/formats/bmp/decode.c \
	src/formats/bmp/dib.c \
	src/formats/bmp/dib.h \
	src/formats/bmp/encode.c \
	src/formats/bmp/ico.c \
	src/formats/codec.h \
	src/formats/colour_table.h \
	src/formats/csv.c \
	src/formats/deflate/deflate.c \
	src/formats/deflate/deflate.h \
	src/formats/deflate/gzip.c \
	src/formats/deflate/gzip.h \
	src/formats/deflate/inflate.c \
	src/formats/deflate/repeats.c \
	src/formats/deflate/repeats.h \
	src/formats/deflate/zstandard.c \
	src/formats/deflate/zstandard.h \
	src/formats/fits/cards.c \
	src/formats/fits/cards.h \
	src/formats/fits/decode.c \
	src/formats/fits/encode.c \
	src/formats/fits/fits.c \
	src/formats/fits/fits.h \
	src/formats/fits/library.c \
	src/formats/fits/library.h \
	src/formats/fits/world.c \
	src/formats/fits/world.h \
	src/formats/format.c \
	src/formats/format.h \
	src/formats/frames.c \
	src/formats/frames.h \
	src/formats/gif/cursor.c \
	src/formats/gif/cursor.h \
	src/formats/gif/decode.c \
	src/formats/gif/encode.c \
	src/formats/gif/frame.c \
	src/formats/gif/frame.h \
	src/formats/gif/gif.c \
	src/formats/gif/library.c \
	src/formats/gif/library.h \
	src/formats/gif/notes.c \
	src/formats/gif/notes.h \
	src/formats/gif/survey.c \
	src/formats/gif/survey.h \
	src/formats/gif/timing.c \
	src/formats/gif/timing.h \
	src/formats/heif/boxes.c \
	src/formats/heif/boxes.h \
	src/formats/heif/collect.c \
	src/formats/heif/collect.h \
	src/formats/heif/decode.c \
	src/formats/heif/extract.c \
	src/formats/heif/extract.h \
	src/formats/heif/heic.c \
	src/formats/heif/hevc.c \
	src/formats/heif/hevc.h \
	src/formats/heif/items.c \
	src/formats/heif/items.h \
	src/formats/heif/picture.c \
	src/formats/heif/picture.h \
	src/formats/heif/tracks.c \
	src/formats/heif/tracks.h \
	src/formats/heif/view.c \
	src/formats/heif/view.h \
	src/formats/items.c \
	src/formats/items.h \
	src/formats/jpeg/bands.c \
	src/formats/jpeg/bands.h \
	src/formats/jpeg/coded.c \
	src/formats/jpeg/coded.h \
	src/formats/jpeg/coding.c \
	src/formats/jpeg/coding.h \
	src/formats/jpeg/collect.c \
	src/formats/jpeg/decode.c \
	src/formats/jpeg/encode.c \
	src/formats/jpeg/frame.c \
	src/formats/jpeg/frame.h \
	src/formats/jpeg/header.c \
	src/formats/jpeg/huffman.c \
	src/formats/jpeg/huffman.h \
	src/formats/jpeg/jpeg.c \
	src/formats/jpeg/library.c \
	src/formats/jpeg/library.h \
	src/formats/jpeg/reduce.c \
	src/formats/jpeg/reduce.h \
	src/formats/jpeg/scans.c \
	src/formats/jpeg/scans.h \
	src/formats/jpeg/segments.h \
	src/formats/jpeg/serial.c \
	src/formats/jpeg/serial.h \
	src/formats/jpeg/stray.c \
	src/formats/jpeg/stray.h \
	src/formats/jpeg/walk.c \
	src/formats/jpeg/walk.h \
	src/formats/losses.c \
	src/formats/losses.h \
	src/formats/netpbm/encode.c \
	src/formats/netpbm/header.c \
	src/formats/netpbm/header.h \
	src/formats/netpbm/netpbm.c \
	src/formats/nifti/decode.c \
	src/formats/nifti/encode.c \
	src/formats/nifti/header.c \
	src/formats/nifti/header.h \
	src/formats/nifti/space.c \
	src/formats/npy/layout.c \
	src/formats/npy/layout.h \
	src/formats/npy/npy.c \
	src/formats/png/chunks.h \
	src/formats/png/collect.c \
	src/formats/png/decode.c \
	src/formats/png/encode.c \
	src/formats/png/header.c \
	src/formats/png/hints.c \
	src/formats/png/library.c \
	src/formats/png/library.h \
	src/formats/png/png.c \
	src/formats/png/stream.c \
	src/formats/png/stream.h \
	src/formats/quantizer.c \
	src/formats/quantizer.h \
	src/formats/ramp.h \
	src/formats/reader.c \
	src/formats/reader.h \
	src/formats/screen.c \
	src/formats/screen.h \
	src/formats/stack.c \
	src/formats/store.c \
	src/formats/store.h \
	src/formats/tiff/blocks.c \
	src/formats/tiff/blocks.h \
	src/formats/tiff/container.c \
	src/formats/tiff/container.h \
	src/formats/tiff/cursor.c \
	src/formats/tiff/cursor.h \
	src/formats/tiff/decode.c \
	src/formats/tiff/description/calibration.c \
	src/formats/tiff/description/calibration.h \
	src/formats/tiff/description/imagej.c \
	src/formats/tiff/description/ome.c \
	src/formats/tiff/description/ome.h \
	src/formats/tiff/description/ome_text.c \
	src/formats/tiff/description/stack.h \
	src/formats/tiff/description/tifffile.c \
	src/formats/tiff/directory.c \
	src/formats/tiff/directory.h \
	src/formats/tiff/dropped.c \
	src/formats/tiff/encode.c \
	src/formats/tiff/fields.c \
	src/formats/tiff/fields.h \
	src/formats/tiff/gdal.c \
	src/formats/tiff/gdal.h \
	src/formats/tiff/geo.c \
	src/formats/tiff/geo.h \
	src/formats/tiff/imagej_extras.c \
	src/formats/tiff/imagej_extras.h \
	src/formats/tiff/labels.c \
	src/formats/tiff/labels.h \
	src/formats/tiff/library.c \
	src/formats/tiff/library.h \
	src/formats/tiff/lzw.h \
	src/formats/tiff/lzw_pack.c \
	src/formats/tiff/lzw_unpack.c \
	src/formats/tiff/page.c \
	src/formats/tiff/page.h \
	src/formats/tiff/predictor.c \
	src/formats/tiff/predictor.h \
	src/formats/tiff/samples.c \
	src/formats/tiff/samples.h \
	src/formats/tiff/survey.c \
	src/formats/tiff/survey.h \
	src/formats/tiff/tags.h \
	src/formats/tiff/tiff.c \
	src/formats/tiff/worker.c \
	src/formats/tiff/worker.h \
	src/formats/value_scale.c \
	src/formats/value_scale.h \
	src/formats/view.c \
	src/formats/vp8/averages.c \
	src/formats/vp8/averages.h \
	src/formats/vp8/header.c \
	src/formats/vp8/header.h \
	src/formats/vp8/reduce.c \
	src/formats/vp8/reduce.h \
	src/formats/vp8/tables.c \
	src/formats/vp8/tables.h \
	src/formats/webp/decode.c \
	src/formats/webp/encode.c \
	src/formats/webp/frame.c \
	src/formats/webp/frame.h \
	src/formats/webp/library.c \
	src/formats/webp/library.h \
	src/formats/webp/riff.h \
	src/formats/webp/stream.c \
	src/formats/webp/stream.h \
	src/formats/webp/survey.c \
	src/formats/webp/survey.h \
	src/formats/webp/webp.c \
	src/formats/writer.c \
	src/formats/writer.h \
	src/formats/zarr/array.c \
	src/formats/zarr/array.h \
	src/formats/zarr/axes.c \
	src/formats/zarr/axes.h \
	src/formats/zarr/chunk.c \
	src/formats/zarr/chunk.h \
	src/formats/zarr/decode.c \
	src/formats/zarr/describe.c \
	src/formats/zarr/describe.h \
	src/formats/zarr/encode.c \
	src/formats/zarr/library.c \
	src/formats/zarr/library.h \
	src/formats/zarr/node.c \
	src/formats/zarr/node.h \
	src/formats/zarr/old_store.c \
	src/formats/zarr/old_store.h \
	src/formats/zarr/zarr.c \
	src/formats/zarr/zarr.h \
	src/kernels/braces.c \
	src/kernels/braces.h \
	src/kernels/cells.c \
	src/kernels/cells.h \
	src/kernels/census.c \
	src/kernels/census.h \
	src/kernels/file.c \
	src/kernels/file.h \
	src/kernels/grid.c \
	src/kernels/grid.h \
	src/kernels/headings.c \
	src/kernels/headings.h \
	src/kernels/image.c \
	src/kernels/image.h \
	src/kernels/npy.c \
	src/kernels/npy.h \
	src/kernels/rows.c \
	src/kernels/rows.h \
	src/kernels/text.c \
	src/kernels/text.h \
	src/metadata/cmyk.c \
	src/metadata/cmyk.h \
	src/metadata/colour_label.c \
	src/metadata/colour_label.h \
	src/metadata/exif.c \
	src/metadata/exif.h \
	src/metadata/exif_blob.c \
	src/metadata/iptc.c \
	src/metadata/iptc.h \
	src/metadata/metadata.c \
	src/metadata/metadata.h \
	src/metadata/png_text.c \
	src/metadata/png_text.h \
	src/metadata/previews.c \
	src/metadata/previews.h \
	src/metadata/privacy.c \
	src/metadata/privacy.h \
	src/metadata/profile.c \
	src/metadata/profile.h \
	src/metadata/xml.c \
	src/metadata/xml.h \
	src/metadata/xmp.c \
	src/metadata/xmp.h \
	src/nodes/bytes/blur.c \
	src/nodes/bytes/bytes.h \
	src/nodes/bytes/chain.c \
	src/nodes/bytes/first.c \
	src/nodes/bytes/first.h \
	src/nodes/bytes/hiding.c \
	src/nodes/bytes/hiding.h \
	src/nodes/bytes/kernel.c \
	src/nodes/bytes/lights.c \
	src/nodes/bytes/lights.h \
	src/nodes/bytes/passes.c \
	src/nodes/bytes/passes.h \
	src/nodes/bytes/ranking.c \
	src/nodes/bytes/ranking.h \
	src/nodes/bytes/resize.c \
	src/nodes/bytes/rgba.c \
	src/nodes/bytes/sums.h \
	src/nodes/bytes/table.c \
	src/nodes/bytes/table.h \
	src/nodes/bytes/warp.c \
	src/nodes/chunks.c \
	src/nodes/chunks.h \
	src/nodes/costs.h \
	src/nodes/detail/bilateral.c \
	src/nodes/detail/clahe.c \
	src/nodes/detail/detail.h \
	src/nodes/detail/non_local_means.c \
	src/nodes/detail/pairs.c \
	src/nodes/detail/pairs.h \
	src/nodes/footprint.c \
	src/nodes/footprint.h \
	src/nodes/formula/compile.c \
	src/nodes/formula/compile.h \
	src/nodes/formula/definition.h \
	src/nodes/formula/formula.c \
	src/nodes/formula/formula.h \
	src/nodes/formula/interpret.c \
	src/nodes/formula/interpret.h \
	src/nodes/formula/tabulate.c \
	src/nodes/formula/tabulate.h \
	src/nodes/formula/terms.c \
	src/nodes/formula/terms.h \
	src/nodes/geometry/drift.c \
	src/nodes/geometry/drift.h \
	src/nodes/geometry/seams.c \
	src/nodes/geometry/seams.h \
	src/nodes/geometry/skew.c \
	src/nodes/geometry/spectrum.c \
	src/nodes/geometry/spectrum.h \
	src/nodes/geometry/warp.c \
	src/nodes/geometry/warp.h \
	src/nodes/gradient.c \
	src/nodes/gradient.h \
	src/nodes/histogram.c \
	src/nodes/histogram.h \
	src/nodes/kept.c \
	src/nodes/kept.h \
	src/nodes/kernel.c \
	src/nodes/kernel.h \
	src/nodes/ledger.c \
	src/nodes/ledger.h \
	src/nodes/levels.c \
	src/nodes/levels.h \
	src/nodes/linear/direct.c \
	src/nodes/linear/direct.h \
	src/nodes/linear/fixed.c \
	src/nodes/linear/fixed.h \
	src/nodes/linear/fourier.c \
	src/nodes/linear/fourier.h \
	src/nodes/linear/gaussian.c \
	src/nodes/linear/layer_mix.c \
	src/nodes/linear/layer_mix.h \
	src/nodes/linear/linear.c \
	src/nodes/linear/linear.h \
	src/nodes/linear/resample.c \
	src/nodes/linear/resample.h \
	src/nodes/linear/running_box.c \
	src/nodes/linear/running_box.h \
	src/nodes/linear/waves.c \
	src/nodes/linear/waves.h \
	src/nodes/linear/winograd.c \
	src/nodes/linear/winograd.h \
	src/nodes/lookup.c \
	src/nodes/lookup.h \
	src/nodes/missing.c \
	src/nodes/missing.h \
	src/nodes/move.c \
	src/nodes/move.h \
	src/nodes/narrow.c \
	src/nodes/narrow.h \
	src/nodes/point_bounds.c \
	src/nodes/point_bounds.h \
	src/nodes/pointwise.c \
	src/nodes/pointwise.h \
	src/nodes/projection.c \
	src/nodes/projection.h \
	src/nodes/rank/blocks.c \
	src/nodes/rank/blocks.h \
	src/nodes/rank/extremes.c \
	src/nodes/rank/extremes.h \
	src/nodes/rank/large.c \
	src/nodes/rank/present.c \
	src/nodes/rank/rank.c \
	src/nodes/rank/rank.h \
	src/nodes/rank/small.c \
	src/nodes/rank/sort.c \
	src/nodes/rank/sort.h \
	src/nodes/regions/distance.c \
	src/nodes/regions/label.c \
	src/nodes/regions/peaks.c \
	src/nodes/regions/regions.h \
	src/nodes/regions/skeleton.c \
	src/nodes/regions/watershed.c \
	src/nodes/row_projection.c \
	src/nodes/slab.c \
	src/nodes/slab.h \
	src/nodes/statistics.c \
	src/nodes/statistics.h \
	src/nodes/tables/bins.c \
	src/nodes/tables/differences.c \
	src/nodes/tables/outline.c \
	src/nodes/tables/outline.h \
	src/nodes/tables/peak_list.c \
	src/nodes/tables/region_list.c \
	src/nodes/tables/select.c \
	src/nodes/tables/select.h \
	src/nodes/tables/sink.c \
	src/nodes/tables/stats.c \
	src/nodes/tables/tables.h \
	src/nodes/wide.c \
	src/nodes/wide.h \
	src/nodes/window_shapes.c \
	src/nodes/window_shapes.h \
	src/os/attributes.c \
	src/os/attributes.h \
	src/os/clock.h \
	src/os/crew.c \
	src/os/crew.h \
	src/os/descriptor.c \
	src/os/descriptor.h \
	src/os/destination.c \
	src/os/destination.h \
	src/os/folder.c \
	src/os/folder.h \
	src/os/identity.c \
	src/os/identity.h \
	src/os/input_file.c \
	src/os/input_file.h \
	src/os/library.c \
	src/os/library.h \
	src/os/machine.c \
	src/os/machine.h \
	src/os/mapping.c \
	src/os/mapping.h \
	src/os/output_file.c \
	src/os/output_file.h \
	src/os/partial.c \
	src/os/partial.h \
	src/os/signal_lock.h \
	src/os/system.c \
	src/os/system.h \
	src/os/temporary.c \
	src/os/temporary.h \
	src/os/threads.c \
	src/os/threads.h \
	src/pipeline/arguments.c \
	src/pipeline/colours.c \
	src/pipeline/files.c \
	src/pipeline/formula_text.c \
	src/pipeline/grammar.c \
	src/pipeline/meaning.c \
	src/pipeline/meaning.h \
	src/pipeline/names.c \
	src/pipeline/nearest.c \
	src/pipeline/nearest.h \
	src/pipeline/numbers.c \
	src/pipeline/parser.h \
	src/pipeline/pipeline.c \
	src/pipeline/pipeline.h \
	src/pipeline/tokens.c \
	src/pipeline/tokens.h \
	src/pipeline/values.c \
	src/pipeline/variables.c \
	src/pipeline/variables.h \
	src/pipeline/windows.c \
	src/run/advice.c \
	src/run/advice.h \
	src/run/boxes.c \
	src/run/boxes.h \
	src/run/budget.c \
	src/run/budget.h \
	src/run/losses.c \
	src/run/losses.h \
	src/run/preview.c \
	src/run/preview.h \
	src/run/pyramid.c \
	src/run/pyramid.h \
	src/run/run.c \
	src/run/run.h \
	src/run/shares.c \
	src/run/shares.h \
	src/simd/bytes.h \
	src/simd/convolve.h \
	src/simd/crests.h \
	src/simd/deflate.h \
	src/simd/detail.h \
	src/simd/extremes.h \
	src/simd/fixed.h \
	src/simd/formula.h \
	src/simd/fourier.h \
	src/simd/jpeg.h \
	src/simd/layer.h \
	src/simd/level.c \
	src/simd/level.h \
	src/simd/missing.h \
	src/simd/nearby.h \
	src/simd/operations.h \
	src/simd/png.h \
	src/simd/pointwise.h \
	src/simd/range_decoder.h \
	src/simd/regions.h \
	src/simd/rgba.h \
	src/simd/running.h \
	src/simd/samples.h \
	src/simd/selection.h \
	src/simd/sliding.h \
	src/simd/steps.h \
	src/simd/summaries.h \
	src/simd/symmetric.h \
	src/simd/tones.h \
	src/simd/turning.h \
	src/simd/vp8.h \
	src/simd/warp.h \
	src/simd/waves.h \
	src/stage/build.c \
	src/stage/build.h \
	src/stage/canvas.c \
	src/stage/canvas.h \
	src/stage/chain.c \
	src/stage/chain.h \
	src/stage/channels.c \
	src/stage/channels.h \
	src/stage/colour.c \
	src/stage/colour.h \
	src/stage/conduct.c \
	src/stage/conduct.h \
	src/stage/depth.c \
	src/stage/depth.h \
	src/stage/filter.c \
	src/stage/filter.h \
	src/stage/gaps.c \
	src/stage/gaps.h \
	src/stage/hdr.c \
	src/stage/hdr.h \
	src/stage/image.c \
	src/stage/image.h \
	src/stage/input.c \
	src/stage/input.h \
	src/stage/lengths.c \
	src/stage/lengths.h \
	src/stage/material.c \
	src/stage/material.h \
	src/stage/objects.c \
	src/stage/objects.h \
	src/stage/operand.c \
	src/stage/operand.h \
	src/stage/orientation.c \
	src/stage/orientation.h \
	src/stage/profiles.c \
	src/stage/profiles.h \
	src/stage/result.c \
	src/stage/result.h \
	src/stage/stored.c \
	src/stage/stored.h \
	src/stage/whole.c \
	src/stage/whole.h \
	src/stage/window.c \
	src/stage/window.h

device_sources = \
	src/device/boxes.c \
	src/device/boxes.h \
	src/device/cache.c \
	src/device/cache.h \
	src/device/calls.c \
	src/device/calls.h \
	src/device/control.c \
	src/device/control.h \
	src/device/draft.c \
	src/device/draft.h \
	src/device/driver.h \
	src/device/formulas.c \
	src/device/formulas.h \
	src/device/header.h \
	src/device/island.c \
	src/device/island.h \
	src/device/launch.c \
	src/device/launch.h \
	src/device/memory.c \
	src/device/memory.h \
	src/device/opencl/devices.c \
	src/device/opencl/opencl.c \
	src/device/opencl/opencl.h \
	src/device/opencl/programs.c \
	src/device/opencl/programs.h \
	src/device/opencl/queues.c \
	src/device/pieces.c \
	src/device/pieces.h \
	src/device/steps.c \
	src/device/steps.h \
	src/device/take_over.c \
	src/device/task.c \
	src/device/task.h \
	src/device/texts.h \
	src/device/transform.c \
	src/device/transform.h \
	src/device/windows.c \
	src/device/windows.h

device_programs = \
	src/device/programs/bilateral.cl \
	src/device/programs/common.cl \
	src/device/programs/extreme.cl \
	src/device/programs/means.cl \
	src/device/programs/pack.cl \
	src/device/programs/points.cl \
	src/device/programs/sum.cl \
	src/device/programs/transform.cl \
	src/device/programs/window.cl

loop_sources = \
	src/simd/loops/bytes/bilinear.c \
	src/simd/loops/bytes/bytes.c \
	src/simd/loops/bytes/pixels.h \
	src/simd/loops/bytes/rgba.c \
	src/simd/loops/bytes/tones.c \
	src/simd/loops/codecs/deflate.c \
	src/simd/loops/codecs/jpeg.c \
	src/simd/loops/codecs/png.c \
	src/simd/loops/codecs/vp8_parsing.c \
	src/simd/loops/codecs/vp8_pixels.c \
	src/simd/loops/columns.h \
	src/simd/loops/convolve.c \
	src/simd/loops/crests.c \
	src/simd/loops/detail.c \
	src/simd/loops/elementary.h \
	src/simd/loops/extremes.c \
	src/simd/loops/fixed.c \
	src/simd/loops/formula.c \
	src/simd/loops/fourier.c \
	src/simd/loops/lanes.h \
	src/simd/loops/layer.c \
	src/simd/loops/light.h \
	src/simd/loops/mirrored.h \
	src/simd/loops/missing.c \
	src/simd/loops/nearby.c \
	src/simd/loops/pairs.h \
	src/simd/loops/pointwise.c \
	src/simd/loops/regions.c \
	src/simd/loops/running.c \
	src/simd/loops/samples.c \
	src/simd/loops/selection.c \
	src/simd/loops/sliding.c \
	src/simd/loops/summaries.c \
	src/simd/loops/symmetric.c \
	src/simd/loops/transpose.h \
	src/simd/loops/turning.c \
	src/simd/loops/vector.h \
	src/simd/loops/waves.c \
	src/simd/loops/warp.c

support_sources = \
	tests/support/animations.c \
	tests/support/animations.h \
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
	tests/support/heif_files.c \
	tests/support/heif_files.h \
	tests/support/image_files.c \
	tests/support/image_files.h \
	tests/support/jpegs.c \
	tests/support/jpegs.h \
	tests/support/mapping.h \
	tests/support/notes.c \
	tests/support/notes.h \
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
	tests/unit/test_allocation \
	tests/unit/test_alpha_and_depth \
	tests/unit/test_animations \
	tests/unit/test_avif_write \
	tests/unit/test_axes \
	tests/unit/test_bytes \
	tests/unit/test_colour_and_keys \
	tests/unit/test_conduct \
	tests/unit/test_convlayer \
	tests/unit/test_deflate \
	tests/unit/test_detail \
	tests/unit/test_device \
	tests/unit/test_engine \
	tests/unit/test_expr \
	tests/unit/test_formats \
	tests/unit/test_formula_loops \
	tests/unit/test_gif \
	tests/unit/test_heif \
	tests/unit/test_jpeg \
	tests/unit/test_jpeg_kinds \
	tests/unit/test_kernel_text \
	tests/unit/test_layout \
	tests/unit/test_likeness \
	tests/unit/test_linear \
	tests/unit/test_losses \
	tests/unit/test_machine \
	tests/unit/test_metadata \
	tests/unit/test_morphology \
	tests/unit/test_no_data \
	tests/unit/test_npy \
	tests/unit/test_objects \
	tests/unit/test_output \
	tests/unit/test_palettes \
	tests/unit/test_pipeline \
	tests/unit/test_png \
	tests/unit/test_png_loops \
	tests/unit/test_privacy \
	tests/unit/test_quantizer \
	tests/unit/test_rank \
	tests/unit/test_rearrange \
	tests/unit/test_registration \
	tests/unit/test_replacing \
	tests/unit/test_resize \
	tests/unit/test_sample_loops \
	tests/unit/test_stencil \
	tests/unit/test_summaries \
	tests/unit/test_table_text \
	tests/unit/test_threads \
	tests/unit/test_tiff_faults \
	tests/unit/test_tiff_meaning \
	tests/unit/test_tiff_read \
	tests/unit/test_tiff_stacks \
	tests/unit/test_tiff_write \
	tests/unit/test_tone \
	tests/unit/test_units \
	tests/unit/test_values \
	tests/unit/test_views \
	tests/unit/test_vp8 \
	tests/unit/test_webp \
	tests/unit/test_wide_samples

fuzz_targets = \
	tests/fuzz/fuzz_animation \
	tests/fuzz/fuzz_bmp \
	tests/fuzz/fuzz_expression \
	tests/fuzz/fuzz_fits \
	tests/fuzz/fuzz_frames \
	tests/fuzz/fuzz_heif \
	tests/fuzz/fuzz_jpeg \
	tests/fuzz/fuzz_kernel_text \
	tests/fuzz/fuzz_metadata \
	tests/fuzz/fuzz_nifti \
	tests/fuzz/fuzz_npy \
	tests/fuzz/fuzz_npy_image \
	tests/fuzz/fuzz_pipeline \
	tests/fuzz/fuzz_png \
	tests/fuzz/fuzz_pnm \
	tests/fuzz/fuzz_reader \
	tests/fuzz/fuzz_tiff \
	tests/fuzz/fuzz_zarr
