# Smoothed states and neighbours, row for row with the Tracks of the same stamp.
std_msgs/Header header
int64 ego_id                    # -1 without an ego
Road road
int64[] ids                     # as in Tracks
uint8[] kind                    # as in Tracks; 0 for a code that Tracks does not define
float64[] length                # m; the usual for its kind if the track never gave one
float64[] width                 # m; likewise
bool[] sized                    # false where length or width is assumed
float64[] s                     # m; NaN for a vehicle with no usable position
float64[] d                     # m; NaN for a vehicle with no usable position
float64[] speed                 # m/s
float64[] acceleration          # m/s2
float64[] lateral_speed         # m/s to the left
float64[] lateral_acceleration  # m/s2 to the left
float64[] s_sd                  # m; standard deviation of s, for the noise that this track shows
float64[] d_sd                  # m; likewise
float64[] speed_sd              # m/s; likewise
float64[] lateral_speed_sd      # m/s; likewise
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
