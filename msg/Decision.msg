# The planner's advice for one frame, with its explanation.
std_msgs/Header header
string mode                  # aggressive, normal or defensive
string action                # keep, change_left, change_right, give_way (to traffic_side) or abort
string reason                # a short code, listed in docs/planner.md
int64 vehicle_id             # the vehicle that decided it; -1 for none
float64 gap                  # m, bumper to bumper, negative alongside; NaN without such a vehicle
float64 required_gap         # m; NaN without such a vehicle
float64 style_share          # the part of required_gap that is owed to style, 0 to 1
int64 target_lane            # 1 is the leftmost; 0 without an ego or a road
float64 target_speed         # m/s, one second ahead; NaN without an ego
bool left_permitted          # a change to the left may start now, whether wanted or not
bool right_permitted         # the same to the right
float64 target_acceleration  # m/s2, now; NaN without an ego
string left_reason           # why a change to the left is refused, or "clear"
int64 left_vehicle_id        # the vehicle with the least margin on that side; -1 for none
float64 left_gap             # m, to that vehicle; NaN without one
float64 left_required_gap    # m; NaN without one
float64 left_style_share     # the part of left_required_gap that is owed to style, 0 to 1
float64 left_margin          # m, gap less required gap, at most 100; NaN if no gap was judged
string right_reason          # why a change to the right is refused, or "clear"
int64 right_vehicle_id       # as on the left
float64 right_gap            # m
float64 right_required_gap   # m
float64 right_style_share    # 0 to 1
float64 right_margin         # m
string signal                # the indicator: left, right or empty
int64 gap_leader_id          # the vehicle ahead of the chosen gap; -1 for none
int64 gap_follower_id        # the vehicle behind it; -1 for none
