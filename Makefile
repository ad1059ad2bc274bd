# docs/install.md describes the packages, and docs/testing.md the tests.

# `release` or `dev`. The tests always use `dev`.
PROFILE ?= release
PREFIX ?= /usr/local
DESTDIR ?=
DIST ?= dist
CARGO_TARGET_DIR ?= target
# Recipes take paths from the environment, so that spaces and quotes in them need no escaping.
export PROFILE PREFIX DESTDIR DIST CARGO_TARGET_DIR DEQP CASES
export BUILD = $(CARGO_TARGET_DIR)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))

.PHONY: build demo bench test test-packages test-aarch64 test-windows fuzz validate deqp lint install uninstall deb tarball wheel dist doctor-shaders

build:
	cargo build --locked --profile $(PROFILE)

demo:
	scripts/need run
	$(MAKE) build
	cargo run --locked --profile $(PROFILE) --example demo -- "$$CARGO_TARGET_DIR/demo.png"

# For example: make bench DRIVERS=lavapipe=/usr/share/vulkan/icd.d/lvp_icd.x86_64.json ONLY=sort,cipher
bench:
	scripts/need run
	$(MAKE) build
	cargo run --locked --profile $(PROFILE) --example bench -- $(if $(ONLY),--only $(ONLY)) \
		$(if $(TABLES),--tables $(TABLES)) $(DRIVERS) "scoria=$$BUILD/scoria_icd.json"

# `cargo test` alone does not build the library that the tests load.
test:
	scripts/need run test
	cargo build --locked
	cargo test --locked
	$(MAKE) test-packages PROFILE=dev

test-packages:
	scripts/need test
	packaging/test

# For example: make test-windows TESTS="--test cts window::". Without TESTS, all of them run.
test-aarch64 test-windows: test-%:
	scripts/need run test $*
	cts/cross/run $* test $(TESTS)

# For example: make fuzz MINUTES=60 SEED=1000000. Without a seed, the clock gives a new one.
fuzz:
	scripts/need run
	$(MAKE) build
	"$$BUILD/scoria-generator" run --minutes $(or $(MINUTES),10) --seed $(or $(SEED),$$(date +%s)000)

validate:
	scripts/need run test
	cargo build --locked
	scripts/with-validation cargo test --locked --test cts

# For example: make deqp DEQP=path/to/deqp-vk CASES=cases.txt
deqp: build
	scripts/need run test deqp
	cts/deqp/run "$$BUILD/scoria_icd.json" "$$DEQP" "$$CASES" "$$CARGO_TARGET_DIR/deqp"

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	scripts/lint-python

# `sudo make install` often has no Rust on its path, and then installs what `make` has built.
install: $(if $(shell command -v cargo),build)
	packaging/stage "$$BUILD" "$$DESTDIR$$PREFIX"

uninstall:
	packaging/stage --remove "$$DESTDIR$$PREFIX"

deb tarball: build
	packaging/$@ "$$BUILD" "$$DIST"

wheel:
	SCORIA_BUILD_PROFILE=$(PROFILE) python3 -m pip wheel --no-deps --wheel-dir "$$DIST" .

dist:
	scripts/need test dist
	packaging/dist "$$DIST"

doctor-shaders:
	cd src/doctor/shaders && for shader in *.comp *.vert *.frag; do glslangValidator -V -g0 -o $$shader.spv $$shader; done
