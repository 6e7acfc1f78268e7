"""Writes unit vectors that are clustered and of low intrinsic dimension, like embeddings of sentences.

usage: embeddings.py COUNT FILE.npy
"""

import sys

import numpy as np

count, chance = int(sys.argv[1]), np.random.default_rng(1)


def normal(rows: int, columns: int) -> np.typing.NDArray[np.float32]:
    return chance.standard_normal((rows, columns), np.float32)


latent = normal(300, 48)[chance.integers(0, 300, count)] + 0.7 * normal(count, 48)
vectors = latent @ normal(48, 384) + normal(count, 384)
np.save(sys.argv[2], vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
