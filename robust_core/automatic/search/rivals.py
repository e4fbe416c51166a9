"""From the search's plane to the rows to trust, by way of its closest rivals.

The tightest half of the rows is the right start for a contaminated table, but in a small clean
one it can be a fluke that the other rows never join. So several starts are settled side by side,
and the likeliest account of the whole table wins.
"""

import numpy as np

from robust_core.arrays import Mask
from robust_core.automatic.outliers import MIN_CLUMP
from robust_core.automatic.search.evidence import Evidence
from robust_core.automatic.search.partition import Partition

ON_PLANE = 3.0  # noise SDs
# Log-likelihoods:
TIE = 0.5  # accounts this close are equally likely, and the one that trusts most rows is taken
FIRM = 2.0  # accounts this close to the best leave the rows that they disagree on in doubt
# A row's own test is unsure where the fit to the others is. The whole account decides on a row
# that is this many noise SDs off, if its studentised residual lies in this range.
WORTH_REVISING = 3.5
UNSURE = (1.5, 4.0)
MAX_REVISIONS = 3
MAX_REVISED_ROWS = 4


def likeliest_account(evidence: Evidence, starts: Mask) -> tuple[Partition, Mask]:
    """Settle each of `starts`, choose among the results, and revise the choice row by row."""
    rows = evidence.rows
    settled = rows.settle(starts[_distinct(starts)])
    best, contested = _choose(evidence, _amended(evidence, settled))
    for _ in range(MAX_REVISIONS):
        trusted, changes = best.inliers, _revisions(best, evidence.absurd)
        if not changes.any():
            break
        best, unsure = _choose(evidence, rows.fit(trusted ^ changes))
        contested |= unsure
        if (best.inliers == trusted).all():
            break
    return best, contested


def _amended(evidence: Evidence, batch: Partition) -> Partition:
    """Spares the rows that lie on the plane, or where the others leave it free.

    An account that rejects some of the absurd rows also gets a twin that rejects them all.
    """
    on_plane = np.abs(batch.residuals) < ON_PLANE * batch.scale[:, None]
    trusted = batch.inliers | evidence.unreached(batch) | (on_plane & ~evidence.absurd)
    absurd = trusted[:, evidence.absurd]
    divided = absurd.any(axis=1) & ~absurd.all(axis=1)
    trusted = np.vstack([trusted, trusted[divided] & ~evidence.absurd])
    if np.array_equal(trusted, batch.inliers):
        return batch
    return evidence.rows.fit(trusted)


def _choose(evidence: Evidence, batch: Partition) -> tuple[Partition, Mask]:
    """The likeliest of a batch of accounts, and the rows on which close rivals differ."""
    distinct = _distinct(batch.inliers)
    accounts, trusted = [batch.at(index) for index in distinct], batch.inliers[distinct]
    if len(accounts) == 1:
        return accounts[0], np.zeros_like(trusted[0])
    scores = np.array([evidence.log_likelihood(account, clumps=0) for account in accounts])
    # Looking for clumps is slow, and cannot help a clear loser that rejects no rows of its own.
    leader = scores.argmax()
    others_rejected = (trusted[leader] & ~trusted).sum(axis=1).max()
    if others_rejected >= MIN_CLUMP or np.sort(scores)[-2] >= scores[leader] - FIRM:
        scores = np.array([evidence.log_likelihood(account) for account in accounts])
    tied, close = scores >= scores.max() - TIE, trusted[scores >= scores.max() - FIRM]
    chosen = np.lexsort([scores, trusted.sum(axis=1), tied])[-1]
    return accounts[chosen], close.any(axis=0) & ~close.all(axis=0)


def _revisions(account: Partition, absurd: Mask) -> Mask:
    """Sets of rows that might belong on the other side. The first is empty."""
    trusted, size = account.inliers, np.abs(account.studentised)
    off = np.abs(account.residuals / account.slack) > WORTH_REVISING * account.scale
    dropped = trusted & off & (size > UNSURE[0]) & ~absurd & ~trusted.all()
    added = ~trusted & account.remote & (size < UNSURE[1]) & ~absurd
    unsure = np.flatnonzero(dropped | added)
    farthest = unsure[np.argsort(-account.variance[unsure])[:MAX_REVISED_ROWS]]
    singly = np.arange(len(size)) == farthest[:, None]
    return np.vstack([np.zeros_like(trusted), dropped, added, singly])


def _distinct(masks: Mask) -> list[int]:
    return list({mask.tobytes(): index for index, mask in enumerate(masks)}.values())
