"""Matrix products in float32 (through BLAS), int8 or bfloat16, behind one class."""

from libc.string cimport memcpy

import numpy as np

from fastrnn cimport _blas
from fastrnn._kernels cimport Product, half_kernels, kernels


cdef void *aligned(unsigned char[::1] space) noexcept:
    return <void *>((<size_t>&space[0] + 63) // 64 * 64)


cdef ptrdiff_t row_stride(const float[:, :] x) except -1:
    if x.shape[1] > 1 and x.strides[1] != sizeof(float):
        raise ValueError("the rows of a matrix must be contiguous")
    return max(x.strides[0] // <ptrdiff_t>sizeof(float), x.shape[1])


cdef class Matrix:
    """The map x -> x W + bias, packed for this CPU. It is read-only, so threads can share it.

    `weights` is (inputs x outputs), in C order or the transpose of such an array. `precision` is
    "float32", "int8" or "bfloat16"; a CPU without bfloat16 uses float32 for it. In float32 the
    weights are not copied.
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
        self.bias = &offsets[0]
        if precision == "int8":
            self.int8 = kernels()
            space = np.zeros(self.int8.int8_bytes(self.inputs, self.outputs) + 64, np.uint8)
            self.packed.data = aligned(space)
            with nogil:
                if self.int8.int8_pack(&self.packed, &weights[0, 0], k_stride, n_stride):
                    with gil:
                        raise MemoryError
        elif precision == "bfloat16" and half_kernels() != NULL:
            self.half = half_kernels()
            space = np.empty(self.half.bytes(self.inputs, self.outputs) + 64, np.uint8)
            self.packed.data = aligned(space)
            with nogil:
                self.half.pack(&self.packed, &weights[0, 0], k_stride, n_stride)
        else:
            _blas.bind()
            space = weights
            self.exact = Operand(&weights[0, 0], stride, transposed)
        self.arrays = space, offsets

    cdef int apply(
        self, const float *x, ptrdiff_t x_stride, int rows, float *y, ptrdiff_t y_stride, bint add
    ) except -1 nogil:
        """y = x W + bias or, with `add`, y += x W."""
        cdef Product product
        cdef int row, status = 0
        if rows == 0:
            return 0
        product.x, product.x_stride, product.rows = x, x_stride, rows
        product.y, product.y_stride = y, y_stride
        product.bias = self.bias
        if add:
            product.bias = NULL
        if self.int8:
            status = self.int8.int8_product(&self.packed, &product)
        elif self.half:
            status = self.half.product(&self.packed, &product)
        else:
            for row in range(0 if add else rows):
                memcpy(y + row * y_stride, self.bias, self.outputs * sizeof(float))
            _blas.gemm(
                rows, self.outputs, self.inputs, Operand(x, x_stride, 0), self.exact, y, y_stride
            )
        if status:
            with gil:
                raise MemoryError
        return 0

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


def add_outer(const float[:, :] x, const float[:, :] d_y, float[:, :] out, precision="float32"):
    """out += x^T d_y: the gradient of the weights of y = x W."""
    cdef Matrix left, right
    if (x.shape[0], x.shape[1], d_y.shape[1]) != (d_y.shape[0], out.shape[0], out.shape[1]):
        raise ValueError("the shapes do not fit")
    if x.shape[0] == 0:
        return
    cdef ptrdiff_t stride = row_stride(out)
    cdef Operand a = Operand(&x[0, 0], row_stride(x), 1)
    cdef Operand b = Operand(&d_y[0, 0], row_stride(d_y), 0)
    if precision == "bfloat16" and half_kernels() != NULL:
        left, right = Matrix(x, None, precision), Matrix(d_y, None, precision)
        with nogil:
            left.half.outer(&left.packed, &right.packed, &out[0, 0], stride)
    else:
        _blas.bind()
        with nogil:
            _blas.gemm(out.shape[0], out.shape[1], x.shape[0], a, b, &out[0, 0], stride)
