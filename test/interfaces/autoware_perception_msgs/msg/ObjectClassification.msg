uint8 label  # 0 unknown, 1 car, 2 truck, 7 pedestrian
float32 probability
