"""The nearest point of a polytope, by non-negative least squares on a working set of its faces."""

import numpy as np

from rvtheory.algorithms.glm._errors import ConvergenceError

__all__ = ["SLACK", "least_distance"]

# A constraint is imposed, exactly, once it is broken by this share of the bound. Copies of a face that
# differ by rounding (1e-10 after a preconditioner of condition 1e12) then cannot contradict each other.
SLACK = 1e-8
STEPS = 10_000


def least_distance(
    rows: np.ndarray, bound: float, basis: np.ndarray, centre: np.ndarray, root: np.ndarray, faces: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """u = centre + root @ p for the shortest p with |rows @ basis @ u| ≤ bound, and the faces that hold it.

    Each round solves the problem on the working faces, drops the idle ones and adds the most broken.
    """
    from scipy.linalg import lstsq
    from scipy.optimize import nnls

    for _ in range(STEPS):
        u, gaps = centre, faces @ (basis @ centre) - bound
        if (gaps > 0).any():
            normals = faces @ basis @ root
            lengths = np.linalg.norm(normals, axis=1)
            normals, gaps = normals / lengths[:, None], gaps / lengths
            # The dual of the least-distance problem picks the faces; solving on them gives full accuracy.
            active = nnls(np.vstack([normals.T, gaps / gaps.max()]), np.append(0 * normals[0], 1))[0] > 0
            faces, normals, lengths = faces[active], normals[active], lengths[active]
            for _pass in range(2):  # the second mends the cancellation when the centre is far outside
                gaps = (faces @ (basis @ u) - bound) / lengths
                u = u - root @ lstsq(normals, gaps, check_finite=False, lapack_driver="gelsy")[0]
        values = rows @ (basis @ u)
        worst = np.abs(values).argmax()
        if abs(values[worst]) <= bound * (1 + SLACK):
            return u, faces
        face = np.sign(values[worst]) * rows[worst]
        if (faces == face).all(axis=1).any():
            break
        faces = np.vstack([faces, face])
    raise ConvergenceError(
        f"Rounding hides which faces of the polytope are active at bound {bound:g}; "
        "bring the bound nearer to the size of the labels, or remove rows that dwarf the rest."
    )
