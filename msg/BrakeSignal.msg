# One sample of the driver's braking, for vehicles that offer it without CAN frames.
std_msgs/Header header
float64 value  # in the vehicle profile's unit (MPa by default); larger is harder
