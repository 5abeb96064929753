"""Columns of printed text. The writers lay out records a column at a time, with no Python object
for a word or a phrase. Every function takes time linear in its output.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.math cimport fabs, frexp, isfinite, ldexp
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from fastrnn.forest._columns cimport Letters, Py_UNICODE_ISSPACE, letter_at, letters_of

import numpy as np


cdef extern from "Python.h" nogil:
    bint Py_UNICODE_ISLINEBREAK(uint32_t character)

ctypedef fused narrow_t:
    uint8_t
    uint16_t

cdef enum:
    MOST_PARTS = 32
    SHORT = 16  # a cell of up to this size is copied as one block, so `data` has as much to spare

ctypedef struct Column:
    const byte *data
    const int64_t *ranges
    int step  # through `ranges`: 2, or 0 for one cell that every row repeats


cdef class Cells:
    """A column of byte strings. Cell i is `data[ranges[i, 0] : ranges[i, 1]]`."""

    cdef bytes data
    cdef object ranges  # int64, shape (cells, 2)

    def __cinit__(self):
        self.data, self.ranges = b"", np.empty((0, 2), np.int64)

    @staticmethod
    def of(strings):
        """The column of some byte strings."""
        cdef Cells cells = Cells()
        sizes = np.fromiter(map(len, strings), np.int64, len(strings))
        ends = np.cumsum(sizes)
        cells.data = b"".join([*strings, bytes(SHORT)])
        cells.ranges = np.stack([ends - sizes, ends], axis=1)
        return cells

    def __len__(self):
        return len(self.ranges)

    def take(self, indices):
        """The cells at these indices. No text is copied."""
        cdef Cells taken = Cells()
        taken.data, taken.ranges = self.data, np.ascontiguousarray(self.ranges.take(indices, 0))
        return taken

    def tobytes(self):
        """All the cells, end to end."""
        cdef Cells whole = lists(self, np.array([0, len(self)], np.int32), b"")
        return whole.data[:whole.ranges[0, 1]]

    cdef Py_ssize_t size(self) except -1:
        cdef const int64_t[:, ::1] ranges = self.ranges
        cdef Py_ssize_t i, total = 0
        for i in range(ranges.shape[0]):
            total += ranges[i, 1] - ranges[i, 0]
        return total

    cdef Column column(self):
        cdef const int64_t[:, ::1] ranges = self.ranges
        cdef Column column = Column(self.start(), NULL, 2)
        if ranges.shape[0]:
            column.ranges = &ranges[0, 0]
        return column

    cdef byte *start(self) noexcept:
        return <byte *>PyBytes_AS_STRING(self.data)


cdef Cells allocate(Py_ssize_t count, Py_ssize_t size):
    """Cells to be filled in, with up to `size` bytes in all."""
    cdef Cells cells = Cells()
    cells.data = PyBytes_FromStringAndSize(NULL, size + SHORT)
    cells.ranges = np.empty((count, 2), np.int64)
    return cells


cdef inline byte *put_cell(byte *out, const Column *column, Py_ssize_t row) noexcept nogil:
    cdef const int64_t *place = column.ranges + row * column.step
    cdef Py_ssize_t size = place[1] - place[0]
    if size <= SHORT:
        memcpy(out, column.data + place[0], SHORT)
    else:
        memcpy(out, column.data + place[0], size)
    return out + size


def rows(*parts):
    """Columns of one length side by side. A part that is bytes is the same in every row."""
    cdef Column columns[MOST_PARTS]
    cdef Py_ssize_t i, j, width = len(parts), size = 0
    counts = {len(part) for part in parts if not isinstance(part, bytes)}
    if len(counts) != 1 or width > MOST_PARTS:
        raise ValueError(f"expected up to {MOST_PARTS} parts, and columns of one length")
    cdef Py_ssize_t count = counts.pop()
    cdef Cells cells
    owners = [constant(part) if isinstance(part, bytes) else part for part in parts]
    for j in range(width):
        cells = owners[j]
        columns[j] = cells.column()
        if isinstance(parts[j], bytes):
            columns[j].step = 0
        size += cells.size() * (1 if columns[j].step else count)
    cdef Cells result = allocate(count, size)
    cdef int64_t[:, ::1] ranges = result.ranges
    cdef byte *start = result.start()
    cdef byte *out = start
    with nogil:
        for i in range(count):
            ranges[i, 0] = out - start
            for j in range(width):
                out = put_cell(out, &columns[j], i)
            ranges[i, 1] = out - start
    return result


cdef Cells constant(bytes text):
    cdef Cells cells = Cells()
    cells.data, cells.ranges = text + bytes(SHORT), np.array([[0, len(text)]], np.int64)
    return cells


def lists(Cells cells not None, const int32_t[::1] bounds not None, bytes separator not None):
    """A cell for each run `bounds[i] : bounds[i + 1]` of cells, with `separator` between them."""
    cdef Py_ssize_t i, j, count = bounds.shape[0] - 1, most = len(cells)
    for i in range(count):
        if not 0 <= bounds[i] <= bounds[i + 1] <= most:
            raise ValueError(f"run {i} lies outside the cells")
    cdef Cells result = allocate(count, cells.size() + most * len(separator))
    cdef Cells gap = constant(separator)
    cdef Column items = cells.column(), between = gap.column()
    cdef int64_t[:, ::1] ranges = result.ranges
    cdef byte *start = result.start()
    cdef byte *out = start
    with nogil:
        for i in range(count):
            ranges[i, 0] = out - start
            for j in range(bounds[i], bounds[i + 1]):
                if j > bounds[i]:
                    out = put_cell(out, &between, 0)
                out = put_cell(out, &items, j)
            ranges[i, 1] = out - start
    return result


def numerals(numbers):
    """Whole numbers in decimal. A negative one stands for none, and prints as null."""
    cdef const int64_t[::1] values = np.ascontiguousarray(numbers, np.int64)
    cdef Cells result = allocate(values.shape[0], LONGEST_NUMERAL * values.shape[0])
    cdef int64_t[:, ::1] ranges = result.ranges
    cdef byte *start = result.start()
    cdef Py_ssize_t i, at = 0
    with nogil:
        for i in range(values.shape[0]):
            ranges[i, 0] = at
            ranges[i, 1] = at = put_numeral(start + at, values[i]) - start
    return result


cdef inline byte *put_null(byte *out) noexcept nogil:
    memcpy(out, b"null", 4)
    return out + 4


cdef byte *put_numeral(byte *out, int64_t value) noexcept nogil:
    if value < 0:
        return put_null(out)
    cdef byte digits[LONGEST_NUMERAL]
    cdef int count = 0
    while value or not count:
        digits[count] = c"0" + value % 10
        value //= 10
        count += 1
    while count:
        count -= 1
        out[0] = digits[count]
        out += 1
    return out


cdef byte *put_float(byte *out, double value) except NULL nogil:
    """A number as `repr` prints it, or null if it is not finite."""
    if not isfinite(value):
        return put_null(out)
    if not (1e-4 <= fabs(value) < 1e6 and <float>value == value):
        return put_repr(out, value)
    out[0] = c"-"
    return put_float32(out + (value < 0), fabs(value))


cdef byte *put_repr(byte *out, double value) except NULL with gil:
    cdef bytes printed = repr(value).encode()
    memcpy(out, <const char *>printed, len(printed))
    return out + len(printed)


cdef byte *put_float32(byte *out, double value) noexcept nogil:
    """The fewest digits that read back as this double, by Steele and White's method.

    A float32 from 0.0001 to a million needs only 64-bit integers for it, and so no GIL.
    """
    cdef int exponent
    # The value is rest / 2^shift. The next double is 2^-29 away in those units.
    cdef int64_t digit, rest = <int64_t>ldexp(frexp(value, &exponent), 24)
    cdef int shift = 24 - exponent
    cdef int64_t one = <int64_t>1 << shift
    cdef double margin = ldexp(1, -30)
    out, rest = put_numeral(out, rest >> shift), rest & one - 1
    out[0] = c"."
    out += 1
    while True:
        digit, rest, margin = rest * 10 >> shift, rest * 10 & one - 1, margin * 10
        if rest < margin or one - rest < margin:
            out[0] = c"0" + digit + (2 * rest + (digit & 1) > one)
            return out + 1
        out[0] = c"0" + digit
        out += 1


cdef inline bint is_control(uint32_t c) noexcept nogil:
    return c < 0x20 or 0x7F <= c < 0xA0


cdef byte *put_escape(byte *out, uint32_t c) noexcept nogil:
    cdef const char *digits = b"0123456789abcdef"
    cdef int i
    out[0], out[1] = c"\\", c"u"
    for i in range(4):
        out[2 + i] = digits[c >> 12 - 4 * i & 15]
    return out + 6


cdef inline byte *put_character(byte *out, uint32_t c) noexcept nogil:
    """UTF-8. Half a surrogate pair has none, and is written as an escape."""
    if c < 0x80:
        out[0] = c
        return out + 1
    if 0xD800 <= c < 0xE000:
        return put_escape(out, c)
    cdef int i, tail = 1 if c < 0x800 else 2 if c < 0x10000 else 3
    out[0] = (0xFF80 >> tail | c >> 6 * tail) & 0xFF
    for i in range(1, tail + 1):
        out[i] = 0x80 | (c >> 6 * (tail - i) & 0x3F)
    return out + tail + 1


cdef byte *put_json(byte *out, Letters text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """What stands between the quotation marks of a JSON string."""
    cdef const char *letters = b"btn.fr"  # of the escapes of U+0008 to U+000D
    cdef Py_ssize_t i
    cdef uint32_t c
    for i in range(start, end):
        c = letter_at(text, i)
        if c == c'"' or c == c"\\" or 8 <= c <= 13 and c != 11:
            out[0], out[1] = c"\\", c if c > 13 else letters[c - 8]
            out += 2
        elif is_control(c) or c == 0x2028 or c == 0x2029:
            out = put_escape(out, c)
        else:
            out = put_character(out, c)
    return out


cdef inline Py_ssize_t put_plain(byte *out, const narrow_t *text, Py_ssize_t size) noexcept nogil:
    """Copy printable ASCII in blocks, of which the last may overlap. Returns how much."""
    cdef byte block[SHORT]
    cdef Py_ssize_t i, start, done = 0
    cdef narrow_t others
    while done < size >= SHORT:
        start, others = min(done, size - SHORT), 0
        for i in range(SHORT):
            block[i] = <byte>text[start + i]
            others |= <narrow_t>(text[start + i] - c" ") >= 0x7F - c" "
        if others:
            break
        memcpy(out + start, block, SHORT)
        done = start + SHORT
    return done


cdef byte *put_field(byte *out, Letters text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t i, plain = 0
    if text.kind == 1:
        plain = put_plain(out, <const uint8_t *>text.data + start, end - start)
    elif text.kind == 2:
        plain = put_plain(out, <const uint16_t *>text.data + start, end - start)
    while plain and out[plain - 1] == c" ":
        plain -= 1
    out += plain
    cdef byte *gap = out  # where the current run of white space starts
    cdef bint broken = False
    cdef uint32_t c
    for i in range(start + plain, end):
        c = letter_at(text, i)
        if c" " <= c < 0x7F and not broken:
            out[0] = c
            out += 1
            gap = gap if c == c" " else out
        elif not Py_UNICODE_ISSPACE(c):
            out = gap = put_character(out, 0xFFFD if is_control(c) else c)
            broken = False
        elif broken or c == c"\t" or c != c" " and Py_UNICODE_ISLINEBREAK(c):
            out, broken = put_character(gap, c" "), True
        else:
            out = put_character(out, c)
    return out


cdef Cells excerpts(str text, const int32_t[:, ::1] places, bint as_json):
    cdef Py_ssize_t i, count = places.shape[0], characters = 0, length = len(text)
    for i in range(count):
        if places.shape[1] != 2 or not 0 <= places[i, 0] <= places[i, 1] <= length:
            raise ValueError(f"range {i} lies outside the text")
        characters += places[i, 1] - places[i, 0]
    cdef Cells result = allocate(count, LONGEST_CHARACTER * characters + 2 * count)
    cdef int64_t[:, ::1] ranges = result.ranges
    cdef Letters source = letters_of(<void *>text)
    cdef byte *start = result.start()
    cdef byte *out = start
    with nogil:
        for i in range(count):
            ranges[i, 0] = out - start
            if as_json:
                out = put_json(put_character(out, c'"'), source, places[i, 0], places[i, 1])
                out = put_character(out, c'"')
            else:
                out = put_field(out, source, places[i, 0], places[i, 1])
            ranges[i, 1] = out - start
    return result


def json_strings(str text not None, const int32_t[:, ::1] ranges not None):
    """Each range of a text as a JSON string that holds no control character and no line end."""
    return excerpts(text, ranges, True)


def fields(str text not None, const int32_t[:, ::1] ranges not None):
    """Each range of a text as a field between tabs.

    White space that holds a tab or a line end becomes one space, and a control character U+FFFD.
    """
    return excerpts(text, ranges, False)
