"""How much the server bears. docs/friends.md lists these."""

MAX_CONNECTIONS = 900  # Most systems allow a process 1,024 open files.
REQUEST_SECONDS = 10.0  # to send the whole of a request
MAX_BYTES = 4096  # of a request's body, from anyone but the owner
MAX_IMPORT_BYTES = 256 * 2**20
MAX_STREAMS = 4  # of one player in one match

# Requests a second, and in a burst, for each player but the owner.
RATE = 20.0
BURST = 200.0
HEAVY_COST = 10.0  # A hint, a new game, a finished review or an export counts as so many requests.
# New players from one address. The burst is for a room full of people behind one router.
JOINING_RATE = 1.0
JOINING_BURST = 500.0

# How many players may wait in each queue.
MOVE_PLACES = 1000
HINT_PLACES = 32
REVIEW_PLACES = 32
