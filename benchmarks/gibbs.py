"""One Gibbs sweep of the HDP-HSMM beside one EM iteration of hmmlearn's plain HMM."""

import numpy as np
from hmmlearn.hmm import GaussianHMM

from benchmarks.timing import best_us
from drivestyle_ros.evaluation.tendency.boundaries import CONDITIONS, FRAMES, PRIOR, generate
from drivestyle_ros.training.tendency.gibbs import GibbsSampler

SEQUENCES = 100


def run() -> list[dict]:
    sequences, _ = generate(CONDITIONS["clear"], SEQUENCES, seed=0)
    samples, lengths = np.concatenate(sequences), [FRAMES] * SEQUENCES
    sampler = GibbsSampler(sequences, PRIOR, seed=0)
    # "scaling" is the faster of hmmlearn's two implementations.
    hmm = GaussianHMM(PRIOR.states, "full", n_iter=1, random_state=0, implementation="scaling")
    hmm.fit(samples, lengths).set_params(init_params="")
    return [
        {
            "path": "HDP-HSMM Gibbs sweep, a frame",
            "reference": "one EM iteration of hmmlearn's GaussianHMM, which has no durations",
            "size": f"{SEQUENCES} sequences of {FRAMES} frames, {PRIOR.states} states, "
            f"{len(PRIOR.hazard())} ages",
            "ours_us": best_us(sampler.sweep) / len(samples),
            "reference_us": best_us(lambda: hmm.fit(samples, lengths)) / len(samples),
        }
    ]
