"""What ties a map in latitudes and longitudes to x and y."""

from typing import NamedTuple


class Origin(NamedTuple):
    """Where x = y = 0: at this latitude and longitude, or at `utm` in that place's UTM zone."""

    latitude: float
    longitude: float
    utm: complex | None = None
