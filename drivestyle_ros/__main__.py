"""`python -m drivestyle_ros` is the drivestyle command."""

import sys

from drivestyle_ros.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
