GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
NFPM := github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2

# What test and lint cover, such as PKG=./compositor/... The end-to-end tests take
# longest and mostly wait, so they start first, and most run three at a time.
PKG ?= ./tests ./...
# Property tests try the same cases every time. 0 picks new ones.
RAPID_SEED ?= 1
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
# The processors that dist builds for.
ARCHES ?= amd64 arm64

GO := scripts/with-go go

# $(call slow,FILES) runs the tests in those files of tests/, with the ones that
# the build tag "slow" keeps out of make test.
slow = $(GO) test -tags slow -count=1 -timeout=60m ./tests -run "^($$(sed -n 's/^func \(Test\w*\).*/\1/p' $(1) | paste -sd '|'))$$"

.NOTPARALLEL:
.PHONY: help build demo test test-apps test-desktop test-harness test-miniwob test-native test-seat-images test-systemd test-dist test-kubernetes test-llama test-ollama test-vendors fuzz conformance lint bench soak density tokens generate dist vendor-hash install install-service image image-vm test-image measure-image clean

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' Makefile

build: ## build bin/usher
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/usher ./cmd/usher

demo: ## install what is missing, build, and write a note in a real editor
	@scripts/install-packages run demo
	@$(MAKE) --no-print-directory build
	@scripts/demo

test: ## install what is missing, and run every test under the race detector
	@scripts/install-packages run demo test
	@scripts/python-tools >/dev/null
	CGO_ENABLED=1 RAPID_SEED=$(RAPID_SEED) $(GO) test -race -count=1 -parallel=3 -timeout=15m $(PKG)
	@# The race detector changes what allocates, so these tests are left out of its builds.
	$(GO) test -count=1 -run AllocatesNothing ./compositor ./vnc ./seats/internal/settle

test-apps: ## run every test with real applications; make test has one for each toolkit
	@scripts/install-packages run demo test apps
	$(call slow,tests/app_*_test.go)

test-desktop: ## play each task of the desktop suite 5 times, and try its check on nothing and on near misses
	@scripts/install-packages run demo test desktop
	$(call slow,tests/desktop_slow_test.go) -v

test-miniwob: ## solve 37 kinds of MiniWoB++ task by see and act alone, and demand 95%; pip fetches its pages
	@scripts/install-packages run demo test
	$(call slow,tests/miniwob_slow_test.go) -v

test-native: ## do the editor task with each maker's computer tool; make test has their actions
	@scripts/install-packages run demo test
	$(call slow,tests/backends_native*_test.go)

test-harness: ## run the slow tests of a seat's guards; those on Btrfs need root or sudo
	@scripts/install-packages run demo test harness
	$(call slow,tests/harness_*_slow_test.go)
	RAPID_SEED=$(RAPID_SEED) $(GO) test -count=1 ./internal/worldline -run Rollback -rapid.checks=100
	RAPID_SEED=$(RAPID_SEED) $(GO) test -count=1 -tags slow -exec $(CURDIR)/scripts/with-btrfs ./internal/worldline -rapid.checks=30

test-seat-images: ## make an image from Debian's mirror, and open its programs and approved ones; as root, also as an ordinary user
	@scripts/install-packages run demo test
	$(call slow,tests/packages_slow_test.go)

test-systemd: ## as root, run the broker and see's service and journal against real systemd and Nix, in a container
	@scripts/install-packages systemd
	scripts/with-systemd $(call slow,tests/systemd_*_test.go)

test-dist: dist ## as root, install the packages and a clone's build under real systemd, and check the rpm, AppArmor and Nix
	@scripts/install-packages run systemd dist
	scripts/with-clean-debian $(call slow,tests/dist_*_test.go)

test-kubernetes: ## give deploy/kubernetes to a real API server, which micromamba fetches if there is none, and run its pods' commands
	@scripts/install-packages run demo test kubernetes
	scripts/with-conda kube-apiserver 'kubernetes-server kubernetes-client etcd' $(call slow,tests/kubernetes_test.go)

test-llama: ## run llama: against a real llama-server, which micromamba fetches if there is none
	@scripts/install-packages run demo test
	scripts/with-conda llama-server 'llama.cpp=*=cpu*' $(call slow,tests/llama_test.go)

test-ollama: ## run each model API against a real Ollama, which micromamba fetches if there is none
	@scripts/install-packages run demo test
	scripts/with-conda ollama 'ollama=*=cpu*' $(call slow,tests/ollama_test.go)

test-vendors: ## run the real Claude Code, Codex and MCP client from npm against scripted servers
	@scripts/install-packages run demo test vendors
	$(GO) mod download
	scripts/with-vendors $(call slow,tests/vendor_*_test.go)

fuzz: ## fuzz each parser for TIME, by default 30s; ONLY=PATTERN picks folders or targets
	@scripts/install-packages run demo test
	@scripts/with-go scripts/fuzz $(or $(TIME),30s) '$(ONLY)'

conformance: ## run the Wayland conformance suite, wlcs; ONLY=PATTERN picks some of it
	@scripts/install-packages conformance
	$(GO) test -tags conformance -count=1 -v ./tests/conformance -only '$(or $(ONLY),*)'

lint: ## run gofmt, go vet, golangci-lint, shellcheck, ruff, mypy, tsc and eslint
	@scripts/install-packages lint
	@scripts/with-go scripts/lint $(GOLANGCI_LINT) $(PKG)

bench: build ## measure Usher, and other stacks beside it; ONLY=PATTERN picks parts, SAMPLES=N sets their length, PLOT=FILE draws
	@scripts/install-packages run demo test bench
	$(GO) run ./tests/bench -only '$(ONLY)' $(if $(SAMPLES),-samples $(SAMPLES)) -plot '$(PLOT)'

soak: build ## make and remove seats for TIME, by default 1h, and fail if anything grows; SPEED=N hurries it
	@scripts/install-packages run demo
	$(GO) run ./tests/soak -time $(or $(TIME),1h) -speed $(or $(SPEED),1)

density: build ## drive SEATS=1000 empty seats and APPS=100 editors at once, and time a seat beside unruly ones; ONLY=PATTERN picks parts, PLOT=FILE draws
	@scripts/install-packages run demo
	$(GO) run ./tests/soak -density -only '$(ONLY)' -plot '$(PLOT)' $(if $(SEATS),-seats $(SEATS)) $(if $(APPS),-apps $(APPS))

tokens: ## count the tokens of each step of the editor task, outline against screenshot
	@scripts/install-packages run demo test
	$(GO) test -tags tokens -count=1 -v ./tests -run '^TestTokensOfTheEditorTask$$'

generate: ## make the Wayland bindings again from the system's protocol XML
	@scripts/install-packages generate
	$(GO) generate ./...

dist: ## make static binaries, .deb and .rpm packages, man pages, completions and checksums in dist/
	@scripts/with-go scripts/dist $(NFPM) $(ARCHES)

vendor-hash: ## compute the Nix package's vendorHash again, after a change to what is imported from other modules
	@scripts/install-packages nix
	hash=$$(scripts/with-go scripts/vendor-hash) && echo "$$hash" >deploy/nix/vendor-hash

install: build ## copy usher to PREFIX/bin, and install what it needs to run
	@$(if $(DESTDIR),,scripts/install-packages run)
	install -D -m 755 bin/usher "$(DESTDIR)$(PREFIX)/bin/usher"

install-service: ## as root and after install, add the system service's units, accounts and configuration
	install -D -m 644 -t "$(DESTDIR)/etc/systemd/system" deploy/usher.service deploy/usher.slice deploy/usher-broker.service deploy/*@.*
	install -D -m 644 deploy/usher.sysusers "$(DESTDIR)/etc/sysusers.d/usher.conf"
	test -e "$(DESTDIR)/etc/usher/config.toml" || install -D -m 644 deploy/config.toml "$(DESTDIR)/etc/usher/config.toml"
	install -d -m 700 "$(DESTDIR)/etc/usher/runs"
	$(if $(DESTDIR),,systemd-sysusers usher.conf && systemctl daemon-reload)

image: ## build the agent OS as an OCI image in dist/image; docs/image.md has TIER, ARCH, ADD and the rest
	@scripts/install-packages rootfs
	@scripts/with-go scripts/image

image-vm: ## the same, and a Firecracker microVM and a bootable disk of it
	@scripts/install-packages rootfs image-vm
	@scripts/with-go scripts/image vm

IMAGES = USHER_TEST_IMAGES=$(abspath $(or $(OUT),dist/image))

test-image: ## as root, build tiers 1 and 2, and test them in podman and qemu
	@scripts/install-packages rootfs image-vm image-test
	TIER=tier1 scripts/with-go scripts/image vm
	TIER=tier2 scripts/with-go scripts/image
	$(IMAGES) $(call slow,tests/image_test.go tests/image_vm_test.go)

measure-image: ## as root, print the figures of docs/image.md for the images that test-image has built
	@scripts/install-packages rootfs image-vm image-test
	$(IMAGES) $(call slow,tests/image_figures_test.go) -v

clean: ## remove bin/ and dist/
	rm -rf bin dist
