# SPDX-License-Identifier: GPL-2.0
# The scripts in harness/ do the work, and read the variables from the environment.

MAKEFLAGS += --silent --no-print-directory
.NOTPARALLEL:

ARCH ?= x86_64

# Keep make from expanding anything in the user's command.
override CMD := $(value CMD)
export CMD
MAKEOVERRIDES :=

define HELP
make run          build Linux and perf with the series, boot them, show a demonstration
make run CMD='…'  run a shell command in the guest instead
make shell        an interactive guest
make test         lint and test; SUITES='a b' picks suites
make test-all     the slow suites too
make bench        measure the overhead
make series       write the mailable patches to build/series/
make dist         pack them as an archive in build/dist/
make apply LINUX=path
                  commit the series to a new branch of your git tree; PARTS='a b' picks parts
make deb          kernel and perf packages in build/deb/; CONFIG=file is your kernel config
make tree         a git tree of Linux with a commit per patch, to edit and rebase
make export       store that tree's commits in this repository
make kernel, make perf, make selftests
                  build only that

ARCH=x86_64|arm64|arm   BASE=7.3|6.12   LINUX=your tarball or tree   BUILD=folder
SMP=2   APPEND='kernel arguments'   ICOUNT=1   KVM=1   TIMEOUT=300   More: docs/harness.md
endef
export HELP

.PHONY: help run shell test test-all bench series dist apply deb tree export
.PHONY: source kernel perf selftests

help:
	echo "$$HELP"

source:
	harness/packages.sh source
	harness/source.sh

kernel perf selftests: source
	harness/packages.sh build '$(ARCH)'
	harness/$@.sh

run: kernel perf
	if [ -n "$$CMD" ]; then harness/boot.sh "$$CMD"; else harness/demo.sh; fi

shell: kernel perf
	harness/boot.sh

bench: kernel perf selftests
	harness/bench.sh

test test-all: source
	harness/packages.sh build x86_64 test
	harness/test.sh $(if $(filter test-all,$@),--all)

series: source
	harness/series.sh

dist: series
	harness/dist.sh

apply:
	harness/apply.sh

deb: source
	harness/packages.sh build '$(ARCH)' deb
	harness/deb.sh

tree: source
	harness/tree.sh make

export:
	harness/tree.sh export
