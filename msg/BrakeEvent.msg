# One braking. The header's stamp is when it was judged, at most one window after its onset.
std_msgs/Header header
int64 onset      # ns, when the signal rose above the onset threshold
float64 peak     # in `unit`
float64 impulse  # in `unit` times s
string unit      # the vehicle profile's; m/s2 when derived
bool emergency   # true if the peak or the impulse reached its threshold
bool derived     # true if it comes from the ego's deceleration, not from a brake signal
string style     # the running posterior's style after this event
