# Every parameter at its default. docs/parameters.md gives the ranges.

/**/drivestyle_smoothing:
  ros__parameters:
    # SD of a measured s at 10 Hz (m)
    position_noise: 0.3
    # SD of a measured speed at 10 Hz (m/s)
    speed_noise: 0.5
    # SD of a measured d at 10 Hz (m)
    lateral_noise: 0.15
    # Expected jerk along the road; more means less lag and more noise (m2/s5)
    jerk_density: 1.0
    # Expected jerk across the road (m2/s5)
    lateral_jerk_density: 0.1
    # A track unseen for longer, and for 2.5 frames, begins again (s)
    max_hole: 0.55
    # A track further than this from its prediction is another vehicle (m)
    max_jump: 8.0
    # How far past a line the centre must be for the lane to change (m)
    lane_hysteresis: 0.3

/**/drivestyle_style:
  ros__parameters:
    # File from `drivestyle train style`; empty for the shipped model
    model: ""
    # A driver's style is unknown until observed for this long (s)
    unknown_time: 2.0

/**/drivestyle_tendency:
  ros__parameters:
    # File from `drivestyle train tendency`; empty for the shipped model
    model: ""
    # The model's own thresholds, or the paper's, which suit only free flow as clean as highD's
    thresholds: "model"
    # A finished primitive's weight in the score falls to 1/e in this time (s)
    memory: 15.0

/**/drivestyle_prediction:
  ros__parameters:
    # File from `drivestyle train prediction`; empty for the shipped model
    model: ""
    # Learn how each driver follows; if false, all are average people
    adapt: true
    # Update `p_yield` from how a driver answers the ego
    learn_yielding: true
    # How long a frame waits for styles and tendencies (s)
    join_wait: 0.1

/**/drivestyle_braking:
  ros__parameters:
    # Vehicle profile: ford, honda, hyundai, toyota, vw or a YAML file; empty for a plain brake signal in MPa
    vehicle: ""
    # DBC file that describes the profile's CAN signal
    dbc: ""
    # The bus with the brake message, if several use its id: a log's channel or a frame_id
    can_bus: ""
    # Model from `drivestyle train braking`; empty for the shipped one
    model: ""
    # The style is unknown before this many brakings
    min_events: 3
    # The posterior rests on this many latest brakings
    memory: 32
    # A brake signal silent for longer has a hole, and deceleration stands in for it (s)
    signal_timeout: 1.0
    # Topic of CAN frames, such as from_can_bus
    can_topic: "drivestyle/can"
    # Message type on that topic
    can_type: "drivestyle_ros/msg/CanFrame"

/**/drivestyle_mode:
  ros__parameters:
    # SQLite file of drivers, ratings and decisions; empty to remember nothing between runs
    database: ""
    # Whose weights, ratings and decisions apply
    driver: "default"
    # The road's surface until a message says otherwise
    surface: "dry"
    # Choose by expected appropriateness, or by the paper's objective
    rule: "expected"
    # Time between learning steps (s)
    period: 0.1
    # Time constant with which old evidence fades (s)
    forgetting: 2.0
    # A mode is held for this long before a bolder one may replace it (s)
    dwell: 5.0
    # Lead in appropriateness that a change to a bolder mode needs
    margin: 0.01
    # How far the braking style stands in for ratings not given
    braking_weight: 0.5
    # Similarity at which a past decision is reused
    match: 0.95
    # How long a frame waits for its braking style (s)
    join_wait: 0.1

/**/drivestyle_planner:
  ros__parameters:
    # Speed on a free road, unless the limit is lower (m/s)
    desired_speed: 33.3
    # Accepted chance that the follower brakes harder than predicted for a change
    risk: 0.05
    # The most braking that a change may ask of the new follower (m/s2)
    imposed_braking: 3.0
    # No follower is left less, whatever the style or mode (s)
    min_time_gap: 0.6
    # Lanes are compared by the mean speed that they allow for this long (s)
    look_ahead: 35.0
    # Speed given up to be rid of a tailgater; 0 never gives way (m/s)
    give_way_cost: 1.0
    # Pause after a change or an abort before the next change (s)
    cooldown: 2.0
    # Comfort limit of the path across the road (m/s2)
    max_lateral_acceleration: 1.8
    # Whose limits apply; auto takes a truck's if the ego is tracked as one, or 7.5 m long
    ego_class: "auto"
    # The most that the ego can accelerate; 0 means its class's (m/s2)
    max_acceleration: 0.0
    # The most that the ego can brake; 0 means its class's (m/s2)
    max_braking: 0.0
    # The side that traffic keeps to
    traffic_side: "right"
    # Return to `traffic_side` whenever that costs little speed
    keep_to_side: false
    # Pass on `traffic_side`; if false, only what is slower than 60 km/h
    pass_on_inside: true
    # How far back every vehicle is seen; 0 means 60 m, or as far as one has been tracked (m)
    sensor_range_behind: 0.0
    # How far ahead every obstacle is seen; the ego can stop within it (m)
    sensor_range_ahead: 120.0
    # How long a frame waits for the other stages (s)
    join_wait: 0.2
    # Nothing is permitted after this long without a frame; slow sources get more (s)
    silence_timeout: 0.35
    # Live tracks further behind the node's clock permit nothing (s)
    max_age: 0.5

/**/drivestyle_adapter:
  ros__parameters:
    # Lanelet2 map (.osm) or YAML file of lanes, in place of the input's
    road: ""
    # Latitude,longitude of x = y = 0, for a map that is not Autoware's or a data set's (deg)
    map_origin: ""
    # Widths of the driving lanes from the left, such as 3.5,3.5; a short road file (m)
    lane_widths: ""
    # With lane_widths: the lane centred on d = 0; 0 puts the left edge there
    reference_lane: 0
    # Table of x, y in metres along the road, in the direction of travel
    reference_line: ""
    # Length of an ego known from odometry (m)
    ego_length: 4.6
    # Width of an ego known from odometry (m)
    ego_width: 1.8
    # Autoware's odometry and vehicle_frame are half this behind the centre (m)
    ego_wheelbase: 2.8
    # With no odometry this near a frame's stamp, the frame has no ego (s)
    odometry_timeout: 0.3
    # With no map: the frame of objects and lane lines
    vehicle_frame: "base_link"
    # With no map: whether velocities are over the ground, or relative to the vehicle
    object_velocity: "absolute"
    # With no map: the given lane in which the ego starts; 0 if unknown
    ego_lane: 0
    # Type of the object list
    object_type: "autoware_perception_msgs/msg/TrackedObjects"
    # Topic of the object list
    objects_topic: "/perception/object_recognition/tracking/objects"
    # The ego's odometry or twist
    odometry_topic: "/localization/kinematic_state"
    # Its type; a twist serves only with no map
    odometry_type: "nav_msgs/msg/Odometry"
    # With no map: a camera's lane lines as a visualization_msgs/MarkerArray
    lane_lines_topic: "/lane_lines"
    # A nav_msgs/Path along the road, in place of the reference_line file
    reference_line_topic: ""

/**/drivestyle_player:
  ros__parameters:
    # Data set, CAN log or bag to play
    input: ""
    # Which of the input's recordings; empty for the first
    recording: ""
    # Playback speed; 0 sends each frame once the last is decided
    rate: 1.0
    # Start again at the end
    loop: false
    # Publish /clock
    publish_clock: true
    # Roles of nodes to wait for, separated by commas; it always waits for a subscriber
    wait_for: ""
    # Lanelet2 map (.osm) or YAML file of lanes, in place of the input's
    road: ""
    # Latitude,longitude of x = y = 0, for a map that is not Autoware's or a data set's (deg)
    map_origin: ""
    # Widths of the driving lanes from the left, such as 3.5,3.5; a short road file (m)
    lane_widths: ""
    # With lane_widths: the lane centred on d = 0; 0 puts the left edge there
    reference_lane: 0
    # Table of x, y in metres along the road, in the direction of travel
    reference_line: ""
    # Length of an ego known from odometry (m)
    ego_length: 4.6
    # Width of an ego known from odometry (m)
    ego_width: 1.8
    # Autoware's odometry and vehicle_frame are half this behind the centre (m)
    ego_wheelbase: 2.8
    # With no odometry this near a frame's stamp, the frame has no ego (s)
    odometry_timeout: 0.3
    # With no map: the frame of objects and lane lines
    vehicle_frame: "base_link"
    # With no map: whether velocities are over the ground, or relative to the vehicle
    object_velocity: "absolute"
    # With no map: the given lane in which the ego starts; 0 if unknown
    ego_lane: 0
    # Id of the ego; -1 keeps the input's, or chooses one
    ego: -1
    # YAML file that maps the columns and units of any table of tracks
    columns: ""
    # Unit of length in an NGSIM table
    units: "auto"
    # A bag's tracks or object list, if it has several
    objects_topic: ""
    # A bag's ego odometry or twist, if it has several
    odometry_topic: ""
    # A bag's lane lines, unless they are on lane_lines
    lane_lines_topic: ""
    # A bag's nav_msgs/Path along the road
    reference_line_topic: ""
    # A bag's CAN frames, if it has several
    can_topic: ""

/**/drivestyle_recorder:
  ros__parameters:
    # A new folder for the tables and the report
    out: ""
    # How long a frame waits for its results (s)
    join_wait: 5.0
