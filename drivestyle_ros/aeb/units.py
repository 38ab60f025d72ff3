"""The units that test runs may be given in, with their size in SI."""

SPEED_UNITS = {
    "kmh": 1 / 3.6,
    "km/h": 1 / 3.6,
    "kph": 1 / 3.6,
    "m/s": 1.0,
    "mps": 1.0,
    "mph": 0.44704,
}
TIME_UNITS = {"s": 1.0, "sec": 1.0, "ms": 0.001}
LENGTH_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048}
