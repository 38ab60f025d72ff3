"""Where the shipped models, configuration and message definitions are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# Installs carry these folders inside the package; a checkout has them beside it.
SHARE = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parent

MODELS = SHARE / "resource" / "models"
DEMO_SCENE = SHARE / "resource" / "demo" / "simulated_motorway.csv"
CONFIG = SHARE / "config"
MESSAGES = SHARE / "msg"
