# Times imfilt beside its peers: `make bench PHOTO=/path/to/photo.jpg`, here or in the build folder.
# See docs/performance.md for the method and the Python packages needed.
IMFILT ?= ../build/imfilt
PYTHON ?= python3
JOBS ?=
DEVICE ?=
RUNS ?= 7
PLOT ?= kernel-size.svg

run = $(PYTHON) -B $(1) --imfilt '$(IMFILT)' --photo '$(or $(PHOTO),$(error give PHOTO=/path/to/photo.jpg))' --runs $(RUNS)

bench:
	$(if $(DEVICE),$(call run,device.py) --device '$(DEVICE)',$(call run,compare.py)) $(JOBS)

threads:
	$(call run,threads.py)

sweep:
	$(call run,sweep.py) $(JOBS)

objects:
	$(call run,objects.py)

costs:
	$(call run,costs.py)

plot:
	$(call run,plot.py) '$(PLOT)'

.PHONY: bench threads sweep objects costs plot
