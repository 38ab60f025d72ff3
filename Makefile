SHELL := bash
ENV := source scripts/env.bash && export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST &&
COLCON := MAKEFLAGS= colcon --log-level error --log-base .build/log build
NODES := .build/install/drivestyle_ros/lib/drivestyle_ros
SOURCES := $(shell find drivestyle_ros -name '*.py')

.PHONY: demo test lint pytest setup bench clean
.DELETE_ON_ERROR:

# The recipe reads these from its environment, so a file name is never parsed as shell.
demo: export DEMO_INPUT := $(value INPUT)
demo: export DEMO_EGO := $(value EGO)
demo: setup
	@$(ENV) $(NODES)/demo $${DEMO_INPUT:+"$${DEMO_INPUT/#\~/$$HOME}"} $${DEMO_EGO:+--ego "$$DEMO_EGO"}

test: lint pytest

lint: .venv/ros.bash
	$(ENV) ruff check . && ruff format --check . && lint-imports && python -m mypy

pytest: setup .build/interfaces/built
	$(ENV) source .build/interfaces/install/local_setup.bash && \
	  OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python -m pytest -n 2 --dist loadfile $(ONLY)

bench: setup
	$(ENV) python -m benchmarks $(ONLY)

setup: .venv/ros.bash
	@$(MAKE) --silent --jobs 2 .build/built .build/compiled

clean:
	rm -rf .build .venv

.venv/ros.bash: .python-version $(wildcard requirements/*.txt)
	scripts/install-dependencies

.build/built: .venv/ros.bash CMakeLists.txt package.xml $(wildcard msg/* launch/* config/*.*)
	$(ENV) $(COLCON) --paths . --build-base .build/colcon --install-base .build/install
	touch $@

# Stand-ins for other people's message packages, kept apart so that only the tests see them.
.build/interfaces/built: .venv/ros.bash $(wildcard test/interfaces/*/msg/*)
	$(ENV) $(COLCON) --paths test/interfaces/*/ \
	  --build-base .build/interfaces/build --install-base .build/interfaces/install
	touch $@

# Numba's cache misses a change to a kernel that is called from another file.
.build/compiled: .venv/ros.bash $(SOURCES)
	find drivestyle_ros -name '*.nb[ic]' -delete
	.venv/bin/python -c 'from drivestyle_ros.nodes.warm_up import warm_up_pipeline; warm_up_pipeline()'
	mkdir -p .build && touch $@
