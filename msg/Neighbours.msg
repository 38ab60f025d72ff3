# The ego's six neighbours as scalars, for rqt_plot. It is published only for a subscriber.
std_msgs/Header header
int64 ego_id              # -1 without an ego
Neighbour leader          # ahead in the ego's lane; with id -1 and a gap if only its spacing is known
Neighbour follower        # behind in the ego's lane
Neighbour left_leader     # ahead in the lane to the left
Neighbour left_follower   # behind in the lane to the left
Neighbour right_leader    # ahead in the lane to the right
Neighbour right_follower  # behind in the lane to the right
