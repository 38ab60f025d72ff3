# Measured vehicles at one instant, as parallel arrays of equal length.
# Every frame carries its ego and road, so a seek or a late start loses neither.
uint8 KIND_UNKNOWN=0
uint8 KIND_CAR=1
uint8 KIND_TRUCK=2
uint8 KIND_MOTORCYCLE=3
uint8 KIND_OBSTACLE=4

std_msgs/Header header  # frame_id is road, or empty
int64 ego_id       # one of ids; -1 without an ego
Road road
int64[] ids        # the source's own
uint8[] kind       # obstacles block gaps but have no style
float64[] s        # m along the road, vehicle centre
float64[] d        # m to the left, vehicle centre
float64[] length   # m; NaN if unknown
float64[] width    # m; NaN if unknown
float64[] speed    # m/s along the road; NaN if not measured
float64[] spacing  # m front to front, for sources that omit the leader itself; else NaN
