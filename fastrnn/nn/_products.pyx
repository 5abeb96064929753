"""Matrix products in float32, int8 or bfloat16, behind one class."""

from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

import numpy as np

from fastrnn.nn cimport _blas
from fastrnn.kernels._kernels cimport (
    MOST_INPUTS, MOST_ROWS, ByteProduct, Outer, Product, kernels, packed_kernels, padded,
)

cdef enum:
    OUTER_ROWS = 336  # rows that share their int8 scales; MOST_ROWS such columns fit in one product


cdef void *aligned(unsigned char[::1] space) noexcept:
    return <void *>((<size_t>&space[0] + 63) // 64 * 64)


cdef ptrdiff_t row_stride(const float[:, :] x) except -1:
    if x.shape[1] > 1 and x.strides[1] != sizeof(float):
        raise ValueError("the rows of a matrix must be contiguous")
    return max(x.strides[0] // <ptrdiff_t>sizeof(float), x.shape[1])


cdef int out_of_memory() except -1 with gil:
    raise MemoryError


cdef class Matrix:
    """The map x -> x W + bias, packed for this CPU. It is read-only and thread-safe.

    `weights` is (inputs x outputs), in C order or the transpose of such an array. `precision` is
    "float32", "int8" or "bfloat16"; a CPU without bfloat16 uses float32 for it. Where BLAS
    does the work the weights are not copied, so they must not change while the matrix is in use.
    """

    def __init__(self, const float[:, :] weights, bias=None, precision="float32"):
        self.inputs = self.packed.inputs = weights.shape[0]
        self.outputs = self.packed.outputs = weights.shape[1]
        cdef const float[::1] offsets = np.zeros(self.outputs, np.float32) if bias is None else bias
        if offsets.shape[0] != self.outputs or not self.inputs or not self.outputs:
            raise ValueError("the weights are empty, or the bias does not fit them")
        cdef bint transposed = self.outputs > 1 and weights.strides[1] != sizeof(float)
        cdef ptrdiff_t stride = row_stride(weights.T if transposed else weights)
        cdef ptrdiff_t k_stride = 1 if transposed else stride
        cdef ptrdiff_t n_stride = stride if transposed else 1
        if precision == "int8":
            if self.inputs > MOST_INPUTS:
                raise ValueError("the matrix has too many inputs for int8")
            whole = np.zeros(padded(self.outputs), np.float32)
            whole[:self.outputs] = offsets
            offsets = whole
            self.int8 = kernels()
            space = np.zeros(self.int8.int8_bytes(self.inputs, self.outputs) + 64, np.uint8)
            self.packed.data = aligned(space)
            with nogil:
                if self.int8.int8_pack(&self.packed, &weights[0, 0], k_stride, n_stride):
                    out_of_memory()
        elif packed_kernels(precision == "bfloat16") != NULL:
            self.floats = packed_kernels(precision == "bfloat16")
            space = np.empty(self.floats.bytes(self.inputs, self.outputs) + 64, np.uint8)
            self.packed.data = aligned(space)
            with nogil:
                self.floats.pack(&self.packed, &weights[0, 0], k_stride, n_stride)
        else:
            _blas.bind()
            space = weights
            self.exact = Operand(&weights[0, 0], stride, transposed)
        self.bias = &offsets[0]
        self.arrays = space, offsets

    def packed_bytes(self):
        """In int8 only: the weights as the kernels in use have laid them out."""
        if not self.int8:
            raise ValueError("the matrix is not in int8")
        cdef size_t size = self.int8.int8_bytes(self.inputs, self.outputs)
        return np.array(<unsigned char[:size]><unsigned char *>self.packed.data)

    @staticmethod
    def from_packed_bytes(const unsigned char[::1] data, int inputs, const float[::1] bias):
        """The int8 matrix whose `packed_bytes` are `data`, which is not copied."""
        cdef Matrix matrix = Matrix.__new__(Matrix)
        matrix.inputs = matrix.packed.inputs = inputs
        matrix.outputs = matrix.packed.outputs = bias.shape[0]
        matrix.int8 = kernels()
        if not 0 < inputs <= MOST_INPUTS or not matrix.outputs or (
            <size_t>data.shape[0] != matrix.int8.int8_bytes(inputs, matrix.outputs)
        ):
            raise ValueError("the bytes do not fit the matrix")
        cdef const float[::1] offsets = np.pad(bias, (0, padded(matrix.outputs) - matrix.outputs))
        matrix.packed.data, matrix.bias = <void *>&data[0], &offsets[0]
        matrix.arrays = data, offsets
        return matrix

    cdef int apply(
        self, const float *x, ptrdiff_t x_stride, int rows, float *y, ptrdiff_t y_stride, bint add
    ) except -1 nogil:
        """y = x W + bias or, with `add`, y += x W."""
        cdef Product product
        cdef Row block[MOST_ROWS]
        cdef int row, count
        if rows == 0:
            return 0
        if self.int8:
            while rows:
                count = min(rows, MOST_ROWS)
                for row in range(count):
                    block[row] = Row(x, NULL, self.bias, y)
                    if add:
                        block[row].base = y
                    x += x_stride
                    y += y_stride
                self.apply_rows(block, count, self.inputs)
                rows -= count
        elif self.floats:
            product = Product(x, self.bias, y, x_stride, y_stride, rows)
            if add:
                product.bias = NULL
            if self.floats.product(&self.packed, &product):
                out_of_memory()
        else:
            for row in range(0 if add else rows):
                memcpy(y + row * y_stride, self.bias, self.outputs * sizeof(float))
            _blas.gemm(
                rows, self.outputs, self.inputs, Operand(x, x_stride, 0), self.exact, y, y_stride
            )
        return 0

    cdef int apply_rows(self, const Row *rows, int count, int split) except -1 nogil:
        """y = base + [head | tail] W for up to MOST_ROWS rows, whose heads have `split` floats.

        Int8 reads the rows where they lie. The other precisions gather them first.
        """
        cdef size_t inputs = self.inputs, outputs = self.outputs
        cdef int r
        if count == 0:
            return 0
        if self.int8:
            if self.int8.int8_product(&self.packed, rows, count, split):
                out_of_memory()
            return 0
        cdef float *x = <float *>malloc(count * (inputs + outputs) * sizeof(float))
        if not x:
            out_of_memory()
        cdef float *y = x + count * inputs
        for r in range(count):
            memcpy(x + r * inputs, rows[r].head, split * sizeof(float))
            if split < self.inputs:
                memcpy(x + r * inputs + split, rows[r].tail, (inputs - split) * sizeof(float))
            memcpy(y + r * outputs, rows[r].base, outputs * sizeof(float))
        try:
            self.apply(x, inputs, count, y, outputs, True)
            for r in range(count):
                memcpy(rows[r].y, y + r * outputs, outputs * sizeof(float))
        finally:
            free(x)
        return 0

    cdef void bytes_to_floats(
        self, const uint8_t **x, float unit, void **y, int count
    ) noexcept nogil:
        """In int8 only: y[r] = x[r] W + bias, for padded rows of bytes in this unit."""
        cdef ByteProduct product = ByteProduct(x, y, count, unit, self.bias)
        self.int8.product_to_floats(&self.packed, &product)

    cdef void bytes_to_fixed(
        self, const uint8_t **x, float unit, void **y, int count, const float *bias=NULL
    ) noexcept nogil:
        """The same, to padded fixed point. A padded `bias` stands in for the matrix's own."""
        cdef ByteProduct product = ByteProduct(x, y, count, unit, self.bias)
        if bias:
            product.bias = bias
        self.int8.product_to_fixed(&self.packed, &product)

    def of_bytes(self, const uint8_t[:, ::1] x, float unit, out=None):
        """In int8 only: (x - 128) * unit * W + bias. The rows of x are padded to 32 bytes."""
        if out is None:
            out = np.empty((x.shape[0], self.outputs), np.float32)
        cdef float[:, ::1] target = out
        cdef const uint8_t *inputs[MOST_ROWS]
        cdef void *outputs[MOST_ROWS]
        cdef Py_ssize_t row, total = x.shape[0]
        cdef int count = 0
        if not self.int8 or (x.shape[1], target.shape[0], target.shape[1]) != (
            padded(self.inputs), total, self.outputs
        ):
            raise ValueError("the bytes do not fit the matrix")
        with nogil:
            for row in range(total):
                inputs[count], outputs[count] = &x[row, 0], &target[row, 0]
                count += 1
                if count == MOST_ROWS or row + 1 == total:
                    self.bytes_to_floats(inputs, unit, outputs, count)
                    count = 0
        return out

    def __call__(self, x, out=None, *, bint add=False):
        """x W + bias, written to `out` if given. With `add`, x W is added to `out`."""
        cdef const float[:, :] source = x
        if out is None:
            out = np.empty((source.shape[0], self.outputs), np.float32)
        cdef float[:, :] target = out
        cdef int rows = source.shape[0]
        if (source.shape[1], target.shape[0], target.shape[1]) != (self.inputs, rows, self.outputs):
            raise ValueError("the shapes do not fit the matrix")
        cdef ptrdiff_t x_stride = row_stride(source) if rows else 0
        cdef ptrdiff_t y_stride = row_stride(target) if rows else 0
        if rows:
            with nogil:
                self.apply(&source[0, 0], x_stride, rows, &target[0, 0], y_stride, add)
        return out

    def of_rows(self, const float[:, ::1] x, const int[:, ::1] rows, out):
        """Write to out[i] the map of the one or two rows `rows[i]` of x, laid side by side."""
        cdef float[:, ::1] target = out
        cdef Row block[MOST_ROWS]
        cdef Py_ssize_t i, total = rows.shape[0], last = rows.shape[1] - 1
        cdef int count = 0
        if not 0 <= last < 2 or (x.shape[1] * (last + 1), total, self.outputs) != (
            self.inputs, target.shape[0], target.shape[1]
        ):
            raise ValueError("the shapes do not fit the matrix")
        with nogil:
            for i in range(total):
                if not (0 <= rows[i, 0] < x.shape[0] and 0 <= rows[i, last] < x.shape[0]):
                    with gil:
                        raise IndexError(f"row {i} names a row that is not there")
                block[count] = Row(
                    &x[rows[i, 0], 0], &x[rows[i, last], 0], self.bias, &target[i, 0]
                )
                count += 1
                if count == MOST_ROWS or i + 1 == total:
                    self.apply_rows(block, count, x.shape[1])
                    count = 0
        return out


cdef void transpose(
    const float *x, ptrdiff_t stride, int rows, int inputs, float *columns
) noexcept nogil:
    """Write each column of x as a row of OUTER_ROWS floats, from four rows of x at a time."""
    cdef const float *source
    cdef float *target
    cdef int row, i
    for row in range(0, rows - 3, 4):
        source, target = x + row * stride, columns + row
        for i in range(inputs):
            target[0], target[1], target[2], target[3] = (
                source[i], source[stride + i], source[2 * stride + i], source[3 * stride + i]
            )
            target += OUTER_ROWS
    for row in range(rows - rows % 4, rows):
        for i in range(inputs):
            columns[i * OUTER_ROWS + row] = x[row * stride + i]


cdef int add_int8_outer(const float[:, :] x, const float[:, :] d_y, float[:, :] out) except -1:
    """Some rows at a time, d_y is packed as a matrix, which multiplies the columns of x."""
    cdef Py_ssize_t inputs = x.shape[1], stride = row_stride(out), x_stride = row_stride(x)
    cdef Py_ssize_t first, count
    cdef float[:, ::1] columns = np.empty((inputs, OUTER_ROWS), np.float32)
    cdef Matrix matrix
    for first in range(0, x.shape[0], OUTER_ROWS):
        count = min(x.shape[0] - first, OUTER_ROWS)
        matrix = Matrix(d_y[first:first + count], None, "int8")
        with nogil:
            transpose(&x[first, 0], x_stride, count, inputs, &columns[0, 0])
            matrix.apply(&columns[0, 0], OUTER_ROWS, inputs, &out[0, 0], stride, True)
    return 0


def add_outer(const float[:, :] x, const float[:, :] d_y, float[:, :] out, precision="float32"):
    """out += x^T d_y: the gradient of the weights of y = x W."""
    cdef const PackedKernels *floats = packed_kernels(precision == "bfloat16")
    if (x.shape[0], x.shape[1], d_y.shape[1]) != (d_y.shape[0], out.shape[0], out.shape[1]):
        raise ValueError("the shapes do not fit")
    if x.shape[0] == 0:
        return
    if precision == "int8":
        add_int8_outer(x, d_y, out)
        return
    cdef ptrdiff_t stride = row_stride(out)
    cdef Operand a = Operand(&x[0, 0], row_stride(x), 1)
    cdef Operand b = Operand(&d_y[0, 0], row_stride(d_y), 0)
    cdef Outer outer = Outer(
        a.data, b.data, &out[0, 0], a.stride, b.stride, stride, len(x), x.shape[1], d_y.shape[1]
    )
    if floats:
        with nogil:
            if floats.outer(&outer):
                out_of_memory()
    else:
        _blas.bind()
        with nogil:
            _blas.gemm(out.shape[0], out.shape[1], x.shape[0], a, b, &out[0, 0], stride)
