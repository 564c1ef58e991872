"""How the picture and the model lie in memory, and the fixed-point scales.

A *pair* is two neighbouring pixels: Y1, Y2, Cb, Cr. A *block* is 16 pairs of one row, one vector.
A *tile* is four blocks above each other, and a *band* is a row of tiles. Every plane is indexed
by block, `row * pitch + column`, where the pitch leaves one spare block after each row so that
neighbours can be read without a test.
"""

LANES = 16
TILE_ROWS = 4
SAMPLES = 64  # blocks on which changes of the whole picture are measured

# Offsets of the fields in a block of the frame (bytes) and of a cluster (16-bit).
Y1, Y2, CB, CR, WEIGHT = (field * LANES for field in range(5))
FRAME_BLOCK = 4 * LANES
CLUSTER_BLOCK = 5 * LANES
# ... and in a block of the noise plane, which holds reciprocals: z = distance x precision.
LUMA_PRECISION, CHROMA_PRECISION = 0, LANES
NOISE_BLOCK = 2 * LANES

LEVEL_BITS = 7  # centroids and distances are levels x 128
ONE = 32767  # weights and rates are fractions of this
MAX_RATE = ONE // 4
BACKGROUND_WEIGHT = 3 * ONE // 10  # a cluster this heavy is background, whatever its rank
Z_ONE = 128  # z-values
EVIDENCE_ONE = 16  # z-values once they are stored as bytes
NEIGHBOURHOOD = 20  # the sum of the smoothing weights
NEVER = 32767  # the boundary of an ignored pair
GAIN_ONE = 256  # changes of light
KEEN_ONE = 8192  # magnifications of z
NEAR_BLACK = 24  # the luma of a pair's two pixels together
SECOND = 1_000_000

# Columns of the tables of runs, regions and blobs.
RUN_FIELDS, REGION_FIELDS, BLOB_FIELDS = 4, 11, 14
RUN_ROW, RUN_START, RUN_END, RUN_REGION = range(RUN_FIELDS)
AREA, STIRRED, LATELY_STIRRED, NEW_EDGES, KEPT_EDGES = range(5)
FRAME_STEP, MODEL_STEP, OPEN_SAMPLES, SHADOW, SHADOW_LENGTH, VERDICT = range(5, REGION_FIELDS)
# A region's verdict is one of these, or, once it has one, its blob's number plus one.
OBJECT, DROPPED, GHOST = 0, -1, -2
PIXELS, LEFT, TOP, RIGHT, BOTTOM, SUM_X, SUM_Y, CONTRAST, MOVING = range(9)
BEHIND, EDGE_PAIRS, DIFFERENCE, UNEXPLAINED, ADDED_LIGHT = range(9, BLOB_FIELDS)

# How the two steps of compiling, and the loader, find each other's parts.
ENTRY_NAME, TIMES_FRACTION_NAME = "segcore_run", "segcore_times_fraction"
MODULE_BREAK = "\n; next module\n"

# What the entry point is asked to do.
SEGMENT, SEGMENT_IF_QUIET, INSPECT, CLEAN_UP, ABSORB = range(5)
FETCHED, ACTIVE = 1, 2  # how far a tile has been looked at in this frame
# How the caller's frame is laid out.
YUYV, UYVY, PLANAR, RGB, BGR = range(5)
