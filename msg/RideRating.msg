# The current driver's satisfaction with a ride.
string mode       # aggressive, normal or defensive; empty for the mode in force
float64 comfort   # 1 (not at all satisfied) to 5 (completely); 0 for no rating
float64 economy   # 1 to 5; 0 for no rating
float64 reaction  # 1 to 5; 0 for no rating
