"""Driving-style recognition and lane-change advice, for ROS 2 and as a plain library."""

from pkgutil import extend_path

__version__ = "0.1.0"

# In a checkout this folder would otherwise hide the messages that colcon generates.
__path__ = extend_path(__path__, __name__)
