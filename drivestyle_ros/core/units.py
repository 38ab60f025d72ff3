"""The units that input may be given in, with their size in SI."""

FOOT = 0.3048

TIME_UNITS = {"s": 1.0, "sec": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
LENGTH_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "ft": FOOT}
SPEED_UNITS = {
    **dict.fromkeys(("kmh", "km/h", "kph"), 1 / 3.6),
    **dict.fromkeys(("m/s", "mps"), 1.0),
    "mph": 0.44704,
    "ft/s": FOOT,
}
