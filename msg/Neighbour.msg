# One neighbour of the ego. Where there is none, id is -1 and the numbers are NaN.
int64 id
float64 gap             # m, bumper to bumper; negative alongside
float64 relative_speed  # m/s, the neighbour's less the ego's
string style            # aggressive, ordinary, conservative or unknown
float64 aggressiveness  # 0 to 1
float64 tendency        # the front tendency of a leader, the rear tendency of a follower
