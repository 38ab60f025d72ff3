# Hyundai and Kia, with opendbc's hyundai_2015_ccan.dbc. Not run on a real log.
# The thresholds are estimates for about 2.5 m/s2: refine them with `drivestyle calibrate`.
message: ESP12
signal: CYL_PRES
maximum: 400
unit: bar
onset: 3
peak: 25
impulse: 22  # bar s
