# The driving mode and the physical numbers that it sets for the planner.
std_msgs/Header header
int64 applies_from        # ns, the stamp at which this mode took effect
string mode               # aggressive, normal or defensive
string reason             # a short code, listed in docs/mode.md
float64 time_gap          # s, to the leader
float64 max_acceleration  # m/s2
float64 max_deceleration  # m/s2, positive
float64 change_incentive  # m/s that a lane change must gain
float64 change_duration   # s
