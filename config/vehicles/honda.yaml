# Honda, with opendbc's honda_civic_touring_2016_can_generated.dbc. Not run on a real log.
# The DBC gives no unit, so the thresholds are guesses: run `drivestyle calibrate` first.
message: VSA_STATUS
signal: USER_BRAKE
maximum: 1000
unit: counts
onset: 0.2
peak: 2
impulse: 1.8  # counts s
