uint32 id
geometry_msgs/Pose pose
geometry_msgs/Twist twist  # in the map's axes
shape_msgs/SolidPrimitive shape
uint8 classification  # 4 pedestrian, 6 car, 7 truck, 10 barrier
