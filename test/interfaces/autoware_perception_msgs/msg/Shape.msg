uint8 type  # 0 box, 1 cylinder, 2 polygon
geometry_msgs/Polygon footprint
geometry_msgs/Vector3 dimensions
