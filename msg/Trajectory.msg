# The advised way of the ego's centre, at 10 points a second. It is empty without an ego.
# header.frame_id is the reference line's frame, or else "road", where x is s and y is d.
std_msgs/Header header
string signal            # the indicator: left, right or empty
float64[] times          # s after the stamp
float64[] x              # m
float64[] y              # m
float64[] heading        # rad from the x axis, -pi to pi: the direction in which the centre moves
float64[] curvature      # 1/m, positive to the left
float64[] speed          # m/s along the trajectory
float64[] acceleration   # m/s2 along the trajectory, until the next point
