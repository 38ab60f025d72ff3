# Toyota, with opendbc's toyota_2017_ref_pt.dbc. Not run on a real log.
# The thresholds are estimates for about 2.5 m/s2: refine them with `drivestyle calibrate`.
message: VSC1F06
signal: PMC
maximum: 20
unit: MPa
onset: 0.3
peak: 2.5
impulse: 2.2  # MPa s
