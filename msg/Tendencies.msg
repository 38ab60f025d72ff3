# Short-term driving tendency, row for row with the Traffic of the same stamp.
# Higher is more threatening; over 5.5 counts as aggressive.
std_msgs/Header header
int64[] ids               # as in Traffic
float64[] front_tendency  # 1 to 7, as a vehicle ahead: swerving and braking; NaN before any evidence
float64[] rear_tendency   # 1 to 8, as a vehicle behind: speed, acceleration and closeness; NaN likewise
int64[] front_primitive   # the most probable HDP-HSMM state in that role; -1 before any evidence
int64[] rear_primitive    # the same for the rear role
