"""Every tuned number of the verdict. docs/rule.md gives the reasons.

`python -m benchmarks.refit` fits those of `Rule` again, and shows what each term is worth.
"""

from typing import NamedTuple

# Scores: a feature counts from the second, and one between the first and the last leaves doubt.
DOUBTFUL, REAL, CERTAIN = 1.7, 2.2, 3.0


class Rule(NamedTuple):
    """The terms of the noise level. A weight of 0 removes its term."""

    runners_up: float = 1.0
    crowd: float = 1 / 3
    flat_luck: float = 0.3
    shared_rows: float = 0.7
    few_pairs: float = 2.0
    prior_bars: float = 2.0
    far_parts: float = 0.01
    seen_together: float = 0.2
    within_pairs: float = 2.0
    roaming: float = 2.0
    voids: float = 0.5
    fitted: float = 0.5
    cluster_rest: float = 0.1
    cluster_luck: float = 0.25
    cluster_shared_rows: float = 0.55


RULE = Rule()
# By degree, the typical length of noise where it is longest: in a space of one dimension more.
FLAT_LENGTH = {1: 0.15, 2: 0.07}
RUNNERS_UP = 6
FEWEST_IN_CLUSTER = 4  # points of a sample; fewer are outliers
# A loop that is matched in fewer pairs than this, and whose cycles have this much variance off
# their plane, roams.
OFTEN_MATCHED, OFF_PLANE = 0.7, 0.17
ROAMING_BLUR = 0.35  # in cleaner rows, `flat_luck` allows for that already

# Closed or bridged. A step's emptiness is 1 where chance would hardly leave a wider gap.
POOL_ROWS = (600, 1500, 6000)  # a probe of clean rows takes the second; blurred rows, one less
BLURRED = 0.5  # the distance to the 4th neighbour over that to the last, where noise rules
GAP_CHANCE = 0.0015  # that rows drawn evenly from a closed curve leave a gap of emptiness 1
THIN_NEIGHBOURS = 8  # a row is always a step from so many neighbours,
FEWEST_FRIENDS = 3  # unless fewer rows than this count it among theirs: then it is a stray
# By degree, the emptiness up to which a feature is surely closed, closed, and perhaps closed.
EMPTINESS = {1: (0.85, 1.0, 1.5), 2: (2.5, 3.0, 3.5)}
VALLEY_ROWS = 30  # a valley's sides lie within twice the radius of so many rows, or of 4% of all
DOUBTFUL_VALLEY, VALLEY = 4.0, 5.5  # how many times denser its sides are
CELLS_PER_EDGE = {1: 3, 2: 1}  # by degree, how many cells an edge of a sample may span
MANY_GROUPS, NARROW_GAP = 16, 1 / 3  # so many groups, with gaps this share of the death, close
WITHIN_GROUP = 0.5  # the emptiness of the steps that hold such a group together
LATTICE_CELL = 2.5  # in spacings of repeated rows: a hole that dies by then lies between values
REPEATED = 0.003  # the share of the rows that such a value holds

# Coils. The tie of two rows weakens e times for every TIE_RANKS rows that lie nearer to them, and
# their distance along the loop counts for this share of itself.
TIE_RANKS, ALONG_THE_LOOP = 4, 0.4
LAYERED = 0.22  # the least share of a coil's rows that lie beside a fuller lap
IN_ORDER = 0.8  # the share of those rows whose nearest other lap is the next or the last
BROKEN_TIES = (0.1, 0.035, 0.012)  # up to which a coil is possible, likely and sure
LAYERED_PATH = (LAYERED, 0.5, 0.65)  # and from which it is, if the rows are in time order

# Networks: so many holes are a mesh, if this many edges more than the degree fill each of them in
MESH_CELLS, MESH_EDGES = 4, 1.5

# Paths
MOST_JUMPS = 0.05  # the share of a path's steps that may be longer than the loop's death
SLOW = 0.6  # a squared step over the squared distance covered in an eighth of a lap, at most
SIGNAL_VISITS = 3  # the fewest for a time series' loop that is no steady rhythm
MANY_VISITS = 4
# A rhythm brings the path back so many times, to within this share of how far it had gone.
FEWEST_BEATS, RETURN = 8, 0.65
ON_THE_LOOP, ON_ANY_LOOP = 0.8, 0.95  # a path that keeps this much to its loops is no wanderer
CLOSE, CLOSE_ROWS = 1 / 3, 0.9  # surely none, if so many rows lie this share of a death from one
SMOOTH, SMOOTH_ON_ANY_LOOP = 0.115, 0.4  # roughness is 1/16 on a line and 1/4 on a random walk

# An answer that can be trusted
FEWEST_SAMPLES = 8
FEWEST_POINTS = 50  # in a sample, for the absence of features to mean something
MOST_OVERLAP = 0.7
REPEATS = 4  # rows of the cloud for each distinct point of a sample, where values repeat
NOISY, VERY_NOISY = 0.5, 0.72  # of a sample's spacing over its width
# Noise fills a ring whose axes have less than so many times the noise's variance, as it then
# scatters the rows by over a third of the radius.
CLEAR_AXIS = 5
FEW_NOISY_ROWS = 1000
LARGEST_PROBE = (640, 640, 320)  # by degree, the size up to which a search goes if it finds nothing
POINTS_NEEDED = {1: 25, 2: 50}  # by degree, of a sample, for a feature to show
