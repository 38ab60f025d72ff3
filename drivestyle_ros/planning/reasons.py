"""Why the planner decided as it did."""

ESCAPE = "escape"
INPUT_SILENT = "input_silent"
OLD_INPUT = "old_input"

EXPLANATIONS = {
    # Why a change is advised.
    "faster_lane": "the next lane is faster and its gap is large enough",
    "requested": "a change was requested and the gap is large enough",
    "lane_ending": "this lane ends or is closed, and the gap is large enough",
    "tailgater": "a driver who tailgates is behind, and the gap is large enough",
    "keeping_to_side": "the lane nearer to `traffic_side` is free, and its gap is large enough",
    ESCAPE: "staying would end in a collision, and this way does least harm",
    "committed": "the change is past its point of no return",
    "clear": "the gap on this side is large enough",
    # Why a gap is refused, or a change aborted.
    "follower_too_close": "the follower is too close for any driver",
    "aggressive_follower": "the follower drives aggressively and needs a larger gap",
    "unknown_follower": "too little is known about the follower for this gap",
    "leader_too_close": "the vehicle ahead is too close",
    "erratic_leader": "the vehicle ahead drives erratically and needs a larger gap",
    "vehicle_alongside": "a vehicle is alongside",
    "merging_vehicle": "another vehicle is moving into the same gap, or could",
    "obstacle": "an obstacle or a wrong-way vehicle is in the way",
    "uncertain_vehicle": "a vehicle with bad or missing data may be in the gap",
    "unseen_road": "a fast car beyond `sensor_range_behind` could not avoid the ego",
    "lane_unavailable": "the wanted lane does not exist, ends soon or may not be entered",
    "countermanded": "a change to the other side was requested",
    "vetoed": "lane changes are vetoed",
    # Why the lane is kept although no gap was refused.
    "no_gain": "no other lane is enough faster",
    "no_other_lane": "there is no other lane to change to",
    "follower_would_brake": "the gap is safe, but its follower might brake hard",
    "reaching_gap": "the ego is moving to a better place in the chosen gap",
    "asking": "the ego edges to the line, to see whether this driver makes room",
    "confirming": "the gap must hold a moment longer",
    "cooldown": "the last manoeuvre has only just ended",
    "manoeuvring": "another manoeuvre is under way",
    "not_followed": "the advised change was not made, so the advice rests",
    "ego_changing": "the ego is moving across the road by itself",
    "emergency_braking": "avoiding the vehicle ahead needs more than comfortable braking",
    # Why nothing is permitted.
    "no_ego": "the ego is not among the tracks, or has no position",
    "ego_uncertain": "the ego's own state is a guess",
    "no_road": "no road is known, or the ego is not on it",
    "stale_input": "the style, tendency, prediction or mode for this frame is missing",
    INPUT_SILENT: "no tracks are arriving",
    OLD_INPUT: "the tracks are too old to act on",
}
