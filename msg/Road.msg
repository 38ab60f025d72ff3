# Lanes in the road frame. Lane 1 is the leftmost. With no lanes, no change is permitted.
uint8 LANE_UNKNOWN=0
uint8 LANE_DRIVING=1
uint8 LANE_AUXILIARY=2
uint8 LANE_RAMP=3
uint8 LANE_CLOSED=4
uint8 ROAD_UNKNOWN=0
uint8 ROAD_MOTORWAY=1
uint8 ROAD_RURAL=2
uint8 ROAD_URBAN=3

float64[] boundaries  # d in m, falling from the left edge to the right; one more than lanes
uint8[] lane_types    # a lane change may only enter a LANE_DRIVING lane
float64[] lane_ends   # s in m at which each lane ends; empty if none does
float64 speed_limit   # m/s; 0 if unknown or none
uint8 road_type       # context for the driving mode
