SHELL := bash
ENV := source scripts/env.bash && export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST &&
COLCON := colcon --log-level error --log-base .build/log build
NODES := .build/install/drivestyle_ros/lib/drivestyle_ros
SOURCES := $(shell find drivestyle_ros -name '*.py')

.PHONY: demo test setup bench clean
.DELETE_ON_ERROR:

# The recipe reads these from its environment, so a file name is never parsed as shell.
demo: export DEMO_INPUT := $(value INPUT)
demo: export DEMO_EGO := $(value EGO)
demo: setup
	@$(ENV) $(NODES)/demo $${DEMO_INPUT:+"$${DEMO_INPUT/#\~/$$HOME}"} $${DEMO_EGO:+--ego "$$DEMO_EGO"}

test: setup .build/interfaces/built
	$(ENV) ruff check . && ruff format --check . && python -m mypy
	$(ENV) source .build/interfaces/install/local_setup.bash && \
	  OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python -m pytest -n 2 --dist loadfile

bench: setup
	$(ENV) python -m benchmarks $(ONLY)

setup: .build/built .build/compiled

clean:
	rm -rf .build .venv

.venv/ros.bash: $(wildcard requirements/*.txt)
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
.build/compiled: .build/built $(SOURCES)
	find drivestyle_ros -name '*.nb[ic]' -delete
	$(ENV) python -c 'from drivestyle_ros.nodes.warm_up import warm_up_pipeline; warm_up_pipeline()'
	touch $@
