# Ford and Lincoln, with opendbc's ford_lincoln_base_pt.dbc. Run on real logs.
# The torque that the driver asks for, so the cruise control's braking does not count.
# peak and impulse are estimates for about 2.5 m/s2: refine them with `drivestyle calibrate`.
message: ABS_BrkBst_Data
signal: BrkTot_Tq_RqDrv
maximum: 32760  # the next value means Fault
unit: Nm
onset: 50
peak: 1400
impulse: 1250  # Nm s
