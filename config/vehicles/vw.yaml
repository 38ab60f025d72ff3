# Volkswagen MQB, with opendbc's vw_mqb.dbc (once vw_mqb_2010.dbc). Not run on a real log.
# The thresholds are estimates for about 2.5 m/s2: refine them with `drivestyle calibrate`.
message: ESP_05
signal: ESP_Bremsdruck
maximum: 270
unit: bar
onset: 3
peak: 25
impulse: 22  # bar s
