"""How much any one file may hold. docs/files.md states these figures."""

MIB = 2**20
GIB = 2**30

MAX_UPLOAD_BYTES = 8 * GIB
MAX_UNPACKED_BYTES = 32 * GIB
MAX_MEMBERS = 100_000
MAX_NAME_LENGTH = 1024

# A small archive may unpack to this size whatever its ratio; a larger one is held to the ratio.
FREE_UNPACKED_BYTES = 512 * MIB
MAX_COMPRESSION_RATIO = 100

MAX_TEXT_BYTES = 512 * MIB
MAX_LINES = 5_000_000
LONG_LIST_FACTOR = 4  # A list of trials, labels or numbers may be this many times as large.
MAX_LINE_LENGTH = 64_000_000
MAX_CELL_LENGTH = 16_000_000
MAX_COLUMNS = 1000
MAX_TITLE_ROWS = 30
MAX_JSON_DEPTH = 64
MAX_JSON_VALUES = 30_000_000  # A document is parsed whole, unlike JSON Lines.
MAX_ERRORS = 50_000  # A faulty line is slow to read, and the first error has already refused the file.

MAX_WORKBOOK_BYTES = 128 * MIB
MAX_WORKBOOK_CELLS = 5_000_000
