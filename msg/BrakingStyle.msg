# The ego driver's style, from the brakings judged up to the header's stamp.
std_msgs/Header header
string style            # aggressive, ordinary, conservative or unknown
float64 p_aggressive    # probability, 0 to 1
float64 p_ordinary      # probability, 0 to 1
float64 p_conservative  # probability, 0 to 1
int64 events            # count of brakings judged so far
bool derived            # true while the signal is the ego's deceleration
