# How much each criterion counts for the current driver. Only their ratios matter.
float64 road_type       # 0 to 1
float64 road_condition  # 0 to 1
float64 comfort         # 0 to 1
float64 economy         # 0 to 1
float64 reaction        # 0 to 1
