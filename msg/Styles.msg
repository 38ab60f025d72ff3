# Driving style and traits of every vehicle, row for row with the Traffic of the same stamp.
# A trait is a posterior mean with its SD; a driver not yet observed has the population's.
uint8 UNKNOWN=0
uint8 AGGRESSIVE=1
uint8 ORDINARY=2
uint8 CONSERVATIVE=3
float64 OBSERVED=0.5              # a trait with less evidence is not observed: do not report it

std_msgs/Header header
int64[] ids                       # as in Traffic
uint8[] style                     # one of the four above; steady, so not always the most probable
float64[] p_aggressive            # 0 to 1; the three probabilities sum to 1
float64[] p_ordinary              # 0 to 1
float64[] p_conservative          # 0 to 1
float64[] aggressiveness          # 0 to 1, the continuous form of the style
float64[] time_observed           # s of valid data on this driver
float64[] preferred_headway       # s, bumper to bumper, beyond the standstill gap
float64[] preferred_headway_sd    # s
float64[] desired_speed           # m/s on an empty road
float64[] desired_speed_sd        # m/s
float64[] usual_acceleration      # m/s2 from rest on an empty road
float64[] usual_acceleration_sd   # m/s2
float64[] usual_braking           # m/s2, positive: what the driver finds comfortable
float64[] usual_braking_sd        # m/s2
float64[] standstill_gap          # m, bumper to bumper
float64[] standstill_gap_sd       # m
float64[] closing_response        # 1/s: deceleration per m/s of closing speed, at the preferred gap
float64[] closing_response_sd     # 1/s

# How much of each trait is this driver's own evidence. The rest is assumed.
float64[] preferred_headway_evidence  # 0 to 1
float64[] desired_speed_evidence      # 0 to 1
float64[] usual_acceleration_evidence # 0 to 1
float64[] usual_braking_evidence      # 0 to 1
float64[] standstill_gap_evidence     # 0 to 1
float64[] closing_response_evidence   # 0 to 1
