"""Why the planner decided as it did."""

ABRUPT_FOLLOWER = "abrupt_follower"
INPUT_SILENT = "input_silent"
OLD_INPUT = "old_input"
COMMANDS_LOST = "commands_lost"

EXPLANATIONS = {
    # Why a change is advised.
    "faster_lane": "the next lane is faster and its gap is large enough",
    "requested": "a change was requested and the gap is large enough",
    "lane_ending": "this lane ends or is closed, and the gap is large enough",
    "tailgater": "a driver who tailgates is behind, and the gap is large enough",
    "committed": "the change is past its point of no return",
    "clear": "the gap on this side is large enough",
    # Why a gap is refused, or a change aborted.
    "follower_too_close": "the follower is too close for any driver",
    "aggressive_follower": "the follower drives aggressively and needs a larger gap",
    "follower_would_brake": "this follower might have to brake hard",
    "unknown_follower": "too little is known about the follower for this gap",
    "leader_too_close": "the vehicle ahead is too close",
    "erratic_leader": "the vehicle ahead drives erratically and needs a larger gap",
    "vehicle_alongside": "a vehicle is alongside",
    "merging_vehicle": "another vehicle is moving into the same gap, or could",
    "obstacle": "an obstacle or a wrong-way vehicle is in the way",
    "uncertain_vehicle": "a vehicle with bad or missing data may be in the gap",
    "lane_unavailable": "the wanted lane does not exist, ends soon or may not be entered",
    "countermanded": "a change to the other side was requested",
    "vetoed": "lane changes are vetoed",
    # Why the lane is kept although no gap was refused.
    "no_gain": "no other lane is enough faster",
    ABRUPT_FOLLOWER: "the follower may well brake hard soon, and the change can wait",
    "confirming": "the gap and the wish for it must hold a moment longer",
    "cooldown": "the last manoeuvre has only just ended",
    "manoeuvring": "another manoeuvre is under way",
    "not_followed": "the advised change was not made, so the advice rests",
    "ego_changing": "the ego is moving across the road by itself",
    "emergency_braking": "avoiding the vehicle ahead needs more than comfortable braking",
    # Why nothing is permitted.
    "no_ego": "the ego is not among the tracks, or has no position",
    "ego_uncertain": "the ego's own state is a guess",
    "no_road": "no road is known, or the ego is not on it",
    "stale_input": "the style, tendency or mode for this frame is missing",
    INPUT_SILENT: "no tracks are arriving",
    OLD_INPUT: "the tracks are too old to act on",
    COMMANDS_LOST: "a veto may have been lost in a restart",
}
