# Tests on other CPUs, compilers, Pythons and library versions. CONTRIBUTING.md describes them.
# Each builds its own copy of the package under build/platforms, and installs nothing elsewhere.
HERE := tests/platforms
ROOM := $(CURDIR)/build/platforms
CORE_TESTS := tests/nn tests/chart tests/annotation tests/test_parser.py
TEST_TOOLS := pytest hypothesis nltk udtools
LLVM ?= 19
ARM_PYTHON ?= 3.11
FREE_PYTHON ?= python3.14t
ARM_CPUS := cortex-a72 neoverse-n1 max

.PHONY: test-arm test-clang test-free-threaded test-lower-bounds sdot-rate
.PHONY: build-arm build-clang $(ARM_CPUS:%=test-arm-%)

# Builds into $(ROOM)/$(1)/lib, with the compiler $(2) and the Python headers in $(3).
build = CC="$(2)" LDSHARED="$(2) -shared" CFLAGS="-fwrapv -DNDEBUG $(3:%=-I%)" \
	SETUPTOOLS_EXT_SUFFIX=.so FASTRNN_QUICK_BUILD=1 $(BIN)/python setup.py -q build \
	--build-lib $(ROOM)/$(1)/lib --build-temp $(ROOM)/$(1)/temp
# Runs a program that was unpacked into $(ROOM)/$(1).
unpacked = env PATH=$(ROOM)/$(1)/usr/bin:$$PATH LD_LIBRARY_PATH=$(ROOM)/$(1)/usr/lib/x86_64-linux-gnu
# Keeps the checkout's own package off the path, here and in the processes that the tests start.
using = PYTHONSAFEPATH=1 PYTHONPATH=$(ROOM)/$(1)/lib

$(ROOM)/requirements.txt: pyproject.toml | $(BIN)/python
	mkdir -p $(@D)
	$(BIN)/python $(HERE)/requirements.py > $@

# clang

$(ROOM)/llvm/ready:
	$(HERE)/unpack.sh $(@D) amd64 clang-$(LLVM) llvm-$(LLVM)
	touch $@

build-clang: .venv/tools $(ROOM)/llvm/ready
	$(call unpacked,llvm) $(call build,clang,clang-$(LLVM))

test-clang: build-clang
	$(call using,clang) $(BIN)/python -m pytest -q $(CORE_TESTS)

# ARM

$(ROOM)/cross/ready:
	$(HERE)/unpack.sh $(@D) amd64 gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	touch $@

$(ROOM)/arm64/ready:
	$(HERE)/unpack.sh $(@D) arm64 python$(ARM_PYTHON) libpython$(ARM_PYTHON)-dev libstdc++6
	touch $@

# Under any other name, Hypothesis would read the source of every library there.
$(ROOM)/arm/site-packages/ready: $(ROOM)/requirements.txt
	rm -rf $(@D)
	$(BIN)/pip install -q --target $(@D) --python-version $(ARM_PYTHON) \
		--platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 --only-binary :all: \
		-r $< $(TEST_TOOLS)
	touch $@

ARM_CC := aarch64-linux-gnu-gcc --sysroot=$(ROOM)/cross -idirafter $(ROOM)/arm64/usr/include
build-arm: .venv/tools $(ROOM)/cross/ready $(ROOM)/arm64/ready $(ROOM)/arm/site-packages/ready
	$(call unpacked,cross) $(call build,arm,$(ARM_CC),$(ROOM)/arm64/usr/include/python$(ARM_PYTHON))

# Each CPU must choose these kernels. It leaves the tests of slower ones to the CPUs before it, and
# those of annotation, which train models, to the first.
test-arm-cortex-a72: KERNELS := neon
test-arm-neoverse-n1: KERNELS := sdot
test-arm-neoverse-n1: ONLY := not annotation and not portable and not neon
test-arm-max: KERNELS := smmla
test-arm-max: ONLY := not annotation and not portable and not neon and not sdot
$(ARM_CPUS:%=test-arm-%): export ARM_PYTHON := $(ARM_PYTHON)
$(ARM_CPUS:%=test-arm-%): test-arm-%: build-arm
	QEMU_CPU=$* $(BIN)/python $(HERE)/same_accuracy.py $(HERE)/arm-python $(KERNELS)
	QEMU_CPU=$* $(HERE)/arm-python -m pytest -q -k "$(ONLY)" $(CORE_TESTS)

sdot-rate: build-arm $(ROOM)/llvm/ready
	$(call unpacked,llvm) $(BIN)/python $(HERE)/sdot_rate.py $(LLVM) \
		$(ROOM)/arm/temp/fastrnn/kernels/arm/sdot.o

test-arm: sdot-rate $(ARM_CPUS:%=test-arm-%)

# Free-threaded Python

# Earlier versions of safetensors have no wheels for it.
$(ROOM)/free/venv/ready: $(ROOM)/requirements.txt
	$(FREE_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install -q -r $< 'safetensors>=0.9.0rc1' $(TEST_TOOLS)
	touch $@

FREE := $(ROOM)/free/venv/bin/python
FREE_HEADERS = $(shell $(FREE) -c "import sysconfig; print(sysconfig.get_path('include'))")
test-free-threaded: .venv/tools $(ROOM)/free/venv/ready
	$(call build,free,$(CC),$(FREE_HEADERS))
	$(FREE) -c "import sys; assert not sys._is_gil_enabled()"
	$(call using,free) $(FREE) -m pytest -q tests/test_free_threading.py $(CORE_TESTS)

# Lower bounds. The package is installed from its source distribution, so that is tested too.

LOWEST := $(ROOM)/lowest/venv/bin
$(ROOM)/lowest/venv/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(LOWEST)/python $(HERE)/requirements.py --lowest > $(@D)/requirements.txt
	$(LOWEST)/pip install -q -r $(@D)/requirements.txt \
		$(TEST_TOOLS) pytest-xdist apted conllu 'dask[dataframe,distributed]'
	touch $@

test-lower-bounds: .venv/tools $(ROOM)/lowest/venv/ready
	$(BIN)/python setup.py -q sdist --dist-dir $(ROOM)/lowest
	FASTRNN_QUICK_BUILD=1 $(LOWEST)/pip install -q --no-build-isolation --no-deps \
		--force-reinstall $(ROOM)/lowest/fastrnn-*.tar.gz
	PYTHONSAFEPATH=1 $(LOWEST)/python -m pytest -q $(IN_PARALLEL)
