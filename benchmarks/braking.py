"""The braking and mode stages beside hmmlearn and cantools."""

import tempfile
from pathlib import Path

import can
import cantools
import numpy as np
from hmmlearn.hmm import GaussianHMM

from benchmarks.timing import best_us
from drivestyle_ros.braking.classifier import BrakingClassifier
from drivestyle_ros.braking.model import GRADED, BrakingModel
from drivestyle_ros.braking.parameters import BrakingParameters
from drivestyle_ros.io.formats.can_logs import read_can_log
from drivestyle_ros.resources import MODELS
from drivestyle_ros.training.braking.fit import observe
from drivestyle_ros.training.braking.simulation import pressure_trips

# As on the real Ford logs: about 1,700 frames a second, one in 33 of them the brake's.
MESSAGES, SIGNALS, CYCLES = 33, 8, 1000
BRAKE_ID = 256


def run() -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        return [_classification(), *_bus(Path(folder))]


def _classification() -> dict:
    model = BrakingModel.load(MODELS / "braking.json")
    sequence = observe(pressure_trips(1, drivers=1), model.thresholds)[0].observed[:8]
    peers = []
    for style in range(len(model.styles)):
        peer = GaussianHMM(model.start.shape[1], "full")
        peer.startprob_, peer.transmat_ = model.start[style], model.transitions[style]
        peer.means_, peer.covars_ = model.means[style], model.covariances[style]
        peers.append(peer)
    graded = sequence[:, GRADED]
    return {
        "path": "Braking classification of a sequence",
        "reference": "three hmmlearn score calls",
        "size": "8 brakings",
        "ours_us": best_us(lambda: model.posterior(sequence)),
        "reference_us": best_us(lambda: [peer.score(graded) for peer in peers]),
    }


def _bus(folder: Path) -> list[dict]:
    log, parameters = _write_bus(folder)
    classifier = BrakingClassifier(parameters)
    database = cantools.database.load_file(parameters.dbc)
    frames = list(read_can_log(log))

    def from_log() -> None:
        for frame in read_can_log(log, classifier.wants):
            classifier.on_can(frame)

    def decode_log() -> None:
        for message in can.LogReader(log):
            database.decode_message(message.arbitration_id, message.data)

    def live() -> None:
        for frame in frames:
            if classifier.wants(frame.id):
                classifier.on_can(frame)

    def decode_live() -> None:
        for frame in frames:
            database.decode_message(frame.id, frame.data)

    return [
        {
            "path": path,
            "reference": "cantools decoding every frame",
            "size": f"{len(frames):,} frames",
            "ours_us": best_us(ours, repeats=3),
            "reference_us": best_us(reference, repeats=3),
        }
        for path, ours, reference in (
            ("Brakings from a candump log", from_log, decode_log),
            ("Brakings from CAN frames in memory", live, decode_live),
        )
    ]


def _write_bus(folder: Path) -> tuple[Path, BrakingParameters]:
    log, dbc, profile = (folder / name for name in ("bus.log", "bus.dbc", "car.yaml"))
    ids = range(BRAKE_ID, BRAKE_ID + MESSAGES)
    signals = "".join(f' SG_ S{k} : {8 * k}|8@1+ (1,0) [0|255] "" ECU\n' for k in range(SIGNALS))
    dbc.write_text("".join(f"BO_ {can_id} M{can_id}: 8 ECU\n{signals}\n" for can_id in ids))
    profile.write_text(
        f"message: M{BRAKE_ID}\nsignal: S0\nunit: bar\nonset: 3\npeak: 25\nimpulse: 25"
    )
    rng = np.random.default_rng(0)
    with log.open("w") as file:
        for cycle in range(CYCLES):
            pressure = 20 * (cycle % 200 > 140)
            for can_id in ids:
                payload = f"{pressure:02X}{rng.bytes(7).hex()}"
                file.write(f"({1.7e9 + cycle / 50:.6f}) can0 {can_id:03X}#{payload}\n")
    return log, BrakingParameters(vehicle=str(profile), dbc=str(dbc))
