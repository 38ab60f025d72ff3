"""Autoware's and CARLA's messages, as rosbags holds them."""

import math
from pathlib import Path

import numpy as np
from io_scenes import bend
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from drivestyle_ros.io.parameters import OBJECT_ARRAY, ODOMETRY, TRACKED_OBJECTS, TWISTS
from drivestyle_ros.io.ros.bag_types import MARKERS, PATH, known_types

FULL = known_types()
LABELS = {"unknown": (0, 0), "car": (1, 6), "truck": (2, 7), "pedestrian": (7, 4)}


def reduced_types():
    """The test-only interface packages, which stand for another release of the same types."""
    store, parsed = get_typestore(Stores.ROS2_JAZZY), {}
    for file in (Path(__file__).parents[1] / "interfaces").glob("*/msg/*.msg"):
        parsed |= get_types_from_msg(file.read_text(), f"{file.parts[-3]}/msg/{file.stem}")
    store.register(parsed)
    return store


def build(name, values, store=FULL):
    """A message from nested dictionaries; what is left out is zero."""
    fields = {}
    for field, (node, detail) in store.fielddefs[name][1]:
        value = values.get(field)
        if node == Nodetype.NAME:
            fields[field] = build(detail, value or {}, store)
        elif node == Nodetype.BASE:
            fields[field] = value or ("" if detail[0] == "string" else 0)
        elif detail[0][0] == Nodetype.NAME:
            fields[field] = [build(detail[0][1], item, store) for item in value or []]
        else:
            size = detail[1] * (node == Nodetype.ARRAY)
            fields[field] = np.array([0] * size if value is None else value, detail[0][1][0])
    return store.types[name](**fields)


def header(time, frame="map"):
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": frame}


def motion(s, d, speed):
    """The pose on the bent road, and the twist in its own axes and in the map's."""
    x, y, yaw = bend(s, d)
    speed *= 1 - d / 300
    turned = {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}
    in_map = {"x": speed * math.cos(yaw), "y": speed * math.sin(yaw)}
    pose = {"position": {"x": x, "y": y}, "orientation": turned}
    return pose, {"linear": {"x": speed}}, {"linear": in_map}


def path(frame="map", start=0, time=5.0, store=FULL):
    poses = [{"pose": motion(s, 0, 0)[0]} for s in range(start, start + 400, 10)]
    return build(PATH, {"header": header(time, frame), "poses": poses}, store)


def odometry(time, s, d, speed, frame="map", store=FULL):
    pose, own, _ = motion(s, d, speed)
    values = {"header": header(time, frame), "pose": {"pose": pose}, "twist": {"twist": own}}
    return build(ODOMETRY, values, store)


def object_list(kind, time, vehicles, frame="map", store=FULL):
    """`vehicles` holds (id, label, s, d, speed)."""
    items = []
    for number, label, *state in vehicles:
        pose, own, in_map = motion(*state)
        autoware = {
            "object_id": {"uuid": [255] * 15 + [number]},
            "classification": [
                {"label": 5, "probability": 0.1},
                {"label": LABELS[label][0], "probability": 0.9},
            ],
            "kinematics": {
                "pose_with_covariance": {"pose": pose},
                "twist_with_covariance": {"twist": own},
            },
            "shape": {"dimensions": {"x": 5.0, "y": 2.0}},
        }
        carla = {"id": number, "classification": LABELS[label][1], "pose": pose, "twist": in_map}
        carla["shape"] = {"type": 1, "dimensions": [5, 2, 1.5]}
        items.append({TRACKED_OBJECTS: autoware, OBJECT_ARRAY: carla}[kind])
    return build(kind, {"header": header(time, frame), "objects": items}, store)


def record(bag, entries, storage="mcap", store=FULL):
    """`entries` holds (seconds when recorded, topic, message)."""
    connections = {}
    with Writer(bag, version=9, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        for time, topic, message in sorted(entries, key=lambda entry: entry[0]):
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], round(time * 1e9), store.serialize_cdr(message, kind))


def seen_from_the_vehicle(stamp, objects, speed, yaw_rate, lines, kind, motion_kind, pose=(0j, 0)):
    """The ego's motion, lane lines and objects, from the arguments of `VehicleFrame.step`."""

    def placed(x, y, yaw):
        turned = {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}
        return {"position": {"x": x, "y": y}, "orientation": turned}

    stamped = {"header": header(stamp / 1e9, "base_link")}
    twist = {"twist": {"linear": {"x": speed}, "angular": {"z": yaw_rate}}}
    moving = stamped | (twist if motion_kind == TWISTS[0] else {"twist": twist})
    if motion_kind == ODOMETRY:
        where = {"pose": placed(pose[0].real, pose[0].imag, pose[1])}
        moving |= {"header": header(stamp / 1e9, "odom"), "pose": where}
    markers = [
        stamped
        | {"type": 4, "ns": "dashed" if dashed else "solid"}
        | {"points": [{"x": x, "y": y} for x, y in points]}
        for points, dashed in lines
    ]
    items = []
    for item in objects:
        where = placed(item.x, item.y, item.yaw)
        own = complex(item.vx, item.vy) * np.exp(-1j * item.yaw)
        autoware = {
            "object_id": {"uuid": [255] * 15 + [item.id]},
            "classification": [{"label": 1}],
            "kinematics": {
                "pose_with_covariance": {"pose": where},
                "twist_with_covariance": {"twist": {"linear": {"x": own.real, "y": own.imag}}},
            },
            "shape": {"dimensions": {"x": item.length, "y": item.width}},
        }
        derived = {"id": item.id, "classification": 6, "pose": where}
        derived["twist"] = {"linear": {"x": item.vx, "y": item.vy}}
        derived["shape"] = {"type": 1, "dimensions": [item.length, item.width, 1.5]}
        items.append({TRACKED_OBJECTS: autoware, OBJECT_ARRAY: derived}[kind])
    return (
        build(motion_kind, moving),
        build(MARKERS, {"markers": markers}),
        build(kind, stamped | {"objects": items}),
    )
