# A route's or an operator's wish. It never overrides a gap, and the latest one replaces the last.
std_msgs/Header header
string command  # left or right: one change, when safe; veto: none until released; release: end either
