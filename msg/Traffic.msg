# Smoothed states and neighbours, row for row with the Tracks of the same stamp.
std_msgs/Header header
int64 ego_id                    # -1 without an ego
Road road
int64[] ids                     # as in Tracks
uint8[] kind                    # as in Tracks
float64[] length                # m; a car's if unknown
float64[] width                 # m; a car's if unknown
float64[] s                     # m; NaN for a vehicle with no usable position
float64[] d                     # m; NaN for a vehicle with no usable position
float64[] speed                 # m/s
float64[] acceleration          # m/s2
float64[] lateral_speed         # m/s to the left
float64[] lateral_acceleration  # m/s2 to the left
float64[] age                   # s since the track began, or began again after a hole or a jump
bool[] valid                    # false where the state is a guess
int64[] lane                    # 1 is the leftmost; 0 off the road or with no road known
float64[] spacing               # m to the leader, front to front; inf without one
float64[] gap                   # m to the leader, bumper to bumper; inf without one
float64[] lead_speed            # m/s; NaN without a leader
float64[] time_headway          # s, spacing / speed; inf without a leader or at a standstill
int64[] leader                  # row number, or -1
int64[] follower                # row number, or -1
int64[] left_leader             # row number, or -1
int64[] left_follower           # row number, or -1
int64[] right_leader            # row number, or -1
int64[] right_follower          # row number, or -1
