# What each driver will do next, row for row with the Traffic of the same stamp.
std_msgs/Header header
int64[] ids               # as in Traffic
float64[] s_in_1s         # m, the predicted s; NaN for a vehicle with no position
float64[] s_in_2s
float64[] s_in_3s
float64[] s_in_4s
float64[] s_in_5s
float64[] s_in_1s_sd      # m; 1.645 of these to either side hold 90 % of outcomes
float64[] s_in_2s_sd
float64[] s_in_3s_sd
float64[] s_in_4s_sd
float64[] s_in_5s_sd
float64[] p_yield         # that it lets the ego in; assumed from style and tendency until the ego asks
float64[] p_change_left   # that its centre crosses that line within 3 s; 0 with no lane there
float64[] p_change_right

# The belief about each driver. It drives as a person,
float64[] usual_speed     # m/s, to which it returns on an open road
float64[] gap_factor      # its gap over the usual gap
float64[] urge            # m/s2 that it is expected to add to the law over the next 5 s
# or, with this probability, by the Intelligent Driver Model with the five parameters below.
float64[] p_idm
float64[] time_gap             # s
float64[] desired_speed        # m/s
float64[] max_acceleration     # m/s2
float64[] comfortable_braking  # m/s2
float64[] standstill_gap       # m
# How their logarithms differ in a driver who brakes one standard deviation harder for a cut-in.
float64[] time_gap_shift
float64[] desired_speed_shift
float64[] max_acceleration_shift
float64[] comfortable_braking_shift
float64[] standstill_gap_shift
float64[] cushion_shift  # m, not a logarithm

# What all drivers share.
float64 cushion               # m that the IDM adds to both the gap and the wanted gap
float64 usual_standstill_gap  # m; people's usual gap is this plus speed times usual_time_gap
float64 usual_time_gap        # s
float64 short_gap_gain        # m/s2 of braking with no gap at all
float64 long_gap_gain         # m/s2 of acceleration, approached as the gap grows
float64 closing_gain          # 1/s, times the difference of speeds, at the usual gap
float64 opening_gain          # 1/s, the same behind a faster leader
float64 anticipation          # the share of the leader's acceleration that is copied
float64 following_lag         # s
float64 reach                 # usual gaps, at which a leader has half of the attention
float64 cruising_gain         # 1/s, towards usual_speed
float64 cruising_lag          # s
