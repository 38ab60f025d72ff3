import sys
from pathlib import Path

# The folder's name is that of a standard module, so its helpers cannot be imported through it.
sys.path.insert(0, str(Path(__file__).parent))
