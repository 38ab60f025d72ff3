"""Population searches that choose the network's starting weights.

A strategy yields populations in [-1, 1] and is sent their losses. `search` does the scaling and
the counting, so no strategy can spend more evaluations than another.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.core.network import Network, Shape
from drivestyle_ros.learning.losses import Samples, mean_squared_error

Proposals = Generator[Floats, Floats, None]
Strategy = Callable[[np.random.Generator, int, int, int], Proposals]

TINY = 1e-12
MAX_SEARCH_ROWS = 2000  # enough to rank starting points; training then uses every row
CANDIDATES, RETENTION, DEPOSIT = 20, 0.9, 1.0  # ACO: values per weight, rho and Q
CROSSOVER, MUTATION = 0.4, 0.05  # GA: per pair and per gene
PULL, MAX_STEP, INERTIA, INERTIA_RANGE = 1.49445, 0.4, 0.729, (0.4, 0.9)  # PSO and APSO
PRODUCERS, SCOUTS, SAFETY = 0.2, 0.2, 0.8  # SSA: shares of the flock, and the alarm threshold


@dataclass(frozen=True)
class Found:
    weights: Floats
    history: Floats  # the least loss so far, after each evaluation


def search(
    method: str,
    loss: Callable[[Floats], Floats],
    size: int,
    rng: np.random.Generator,
    *,
    budget: int = 500,
    population: int = 10,
    bound: float = 3.0,
) -> Found:
    """Minimises `loss`, which maps (members, size) to (members,), in `budget` evaluations."""
    proposals = SEARCHES[method](rng, population, size, -(-budget // population))
    members = next(proposals)
    best, least, seen = members[0] * bound, np.inf, list[float]()
    while True:
        weights = members[: budget - len(seen)] * bound
        losses = loss(weights)
        seen.extend(losses)
        if losses.min() < least:
            best, least = weights[losses.argmin()], losses.min()
        if len(seen) == budget:
            return Found(best, np.minimum.accumulate(seen))
        members = proposals.send(losses)


def search_start(
    method: str,
    shape: Shape,
    training: Samples,
    rng: np.random.Generator,
    *,
    budget: int = 500,
    population: int = 10,
    bound: float = 3.0,
) -> tuple[Network, Floats]:
    """The untrained network with the least error that `method` finds, and the search's history."""
    if len(training.x) > MAX_SEARCH_ROWS:
        rows = rng.choice(len(training.x), MAX_SEARCH_ROWS, replace=False)
        training = Samples(training.x[rows], training.y[rows])
    loss = partial(mean_squared_error, shape, samples=training)
    found = search(method, loss, shape.size, rng, budget=budget, population=population, bound=bound)
    return Network(shape, found.weights), found.history


def _random(rng: np.random.Generator, members: int, size: int, generations: int) -> Proposals:
    while True:
        yield rng.uniform(-1, 1, (members, size))


def _ant_colony(rng: np.random.Generator, ants: int, size: int, generations: int) -> Proposals:
    """Each ant picks every weight from its candidates, in proportion to their pheromone."""
    candidates = rng.uniform(-1, 1, (size, CANDIDATES))
    pheromone = np.ones((size, CANDIDATES))
    every_weight = np.arange(size)
    for generation in count():
        wheel = pheromone.cumsum(axis=1)
        picks = (wheel < rng.random((ants, size, 1)) * wheel[:, -1:]).sum(axis=2)
        deposits = DEPOSIT / ((yield candidates[every_weight, picks]) + TINY)
        if generation == 0:  # a first trail on the deposits' scale makes the loss's unit irrelevant
            pheromone *= deposits.mean()
        pheromone *= RETENTION
        np.add.at(pheromone, (every_weight, picks), deposits[:, None])


def _genetic(rng: np.random.Generator, members: int, size: int, generations: int) -> Proposals:
    """Roulette on 1 / loss, two-point crossover and mutation; the best member always survives."""
    genes = rng.uniform(-1, 1, (members, size))
    while True:
        fitness = 1 / ((yield genes) + TINY)
        elite = genes[fitness.argmax()]
        genes = genes[rng.choice(members, members, p=fitness / fitness.sum())]
        for first in 2 * np.flatnonzero(rng.random(members // 2) < CROSSOVER):
            stretch = slice(*np.sort(rng.choice(size + 1, 2, replace=False)))
            genes[[first, first + 1], stretch] = genes[[first + 1, first], stretch]
        mutated = rng.random(genes.shape) < MUTATION
        genes[mutated] = rng.uniform(-1, 1, mutated.sum())
        genes[0] = elite


def _swarm(
    rng: np.random.Generator, members: int, size: int, generations: int, adaptive: bool = False
) -> Proposals:
    """With `adaptive`, particles better than the mean get less inertia and search locally."""
    position = rng.uniform(-1, 1, (members, size))
    velocity = np.zeros_like(position)
    own_best, own_least = position.copy(), np.full(members, np.inf)
    while True:
        losses = yield position
        better = losses < own_least
        own_best[better], own_least[better] = position[better], losses[better]
        if adaptive:
            velocity *= np.interp(losses, (losses.min(), losses.mean()), INERTIA_RANGE)[:, None]
        else:
            velocity *= INERTIA
        for target in (own_best, own_best[own_least.argmin()]):
            velocity += PULL * rng.random(position.shape) * (target - position)
        velocity = velocity.clip(-MAX_STEP, MAX_STEP)
        position = (position + velocity).clip(-1, 1)


def _sparrows(rng: np.random.Generator, members: int, size: int, generations: int) -> Proposals:
    """Producers forage, scroungers follow the best of them, and scouts flee to safety."""
    flock = rng.uniform(-1, 1, (members, size))
    losses = yield flock
    rank = np.arange(1, members + 1)[:, None]
    producers = max(1, round(PRODUCERS * members))
    while True:
        order = losses.argsort(kind="stable")
        flock, losses = flock[order], losses[order]
        if rng.random() < SAFETY:
            foraged = flock * np.exp(-rank / ((1 - rng.random((members, 1))) * generations))
        else:
            foraged = flock + rng.normal(size=(members, 1))
        signs = rng.choice((-1, 1), flock.shape)
        followed = foraged[0] + (abs(flock - foraged[0]) * signs).mean(axis=1, keepdims=True)
        starved = rng.normal(size=(members, 1)) * np.exp((flock[-1] - flock) / rank**2)
        moved = np.select([rank <= producers, rank <= members / 2], [foraged, followed], starved)
        for scout in rng.choice(members, max(1, round(SCOUTS * members)), replace=False):
            if scout:
                moved[scout] = flock[0] + rng.normal(size=size) * abs(flock[scout] - flock[0])
            else:
                away = abs(flock[0] - flock[-1]) / (losses[-1] - losses[0] + TINY)
                moved[0] = flock[0] + rng.uniform(-1, 1) * away
        moved = moved.clip(-1, 1)
        tried = yield moved
        flock = np.where((tried < losses)[:, None], moved, flock)
        losses = np.minimum(tried, losses)


SEARCHES: dict[str, Strategy] = {
    "aco": _ant_colony,
    "ga": _genetic,
    "pso": _swarm,
    "apso": partial(_swarm, adaptive=True),
    "ssa": _sparrows,
    "random": _random,
}
