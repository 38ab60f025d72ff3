# Honda, with opendbc's generator/honda/_honda_common.dbc. Not run on a real log.
# The DBC gives no unit, so the thresholds are guesses: run `drivestyle calibrate` first.
message: VSA_STATUS
signal: USER_BRAKE
maximum: 1000
unit: counts
onset: 0.2
peak: 2
impulse: 1.8  # counts s
