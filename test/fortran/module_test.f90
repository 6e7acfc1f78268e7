! Each kind of interface in the module, against Fortran's own arithmetic. Whole numbers keep the results exact.
program module_test
  use, intrinsic :: iso_c_binding, only: c_loc
  use gpublas
  implicit none
  integer, parameter :: dp = kind(1d0)
  real(dp), target :: a(3, 2), b(2, 3), c(3, 3), d(3, 3)
  real(dp) :: y(3), triangle(2, 2)
  complex(dp) :: z(2, 2), w(2, 2)
  complex :: v(2)
  integer :: i

  a = reshape([(i, i=1, 6)], shape(a))
  b = reshape([(7 - 2*i, i=1, 6)], shape(b))
  v = [(1, 2), (3, 4)]
  z = reshape([(1, 2), (3, 4), (5, 6), (7, -8)], shape(z))

  call expect(sdot(2, [1., 2.], 1, [3., 4.], 1) == 11, 'sdot')
  call expect(dsdot(2, [16777216., 1.], 1, [1., 1.], 1) == 16777217, 'dsdot')
  call expect(cdotc(1, v(1), 1, v(2), 1) == (11, -2) .and. cdotu(1, v(1), 1, v(2), 1) == (-5, 10), 'cdot')
  call expect(zdotc(4, z, 1, z, 1) == sum(conjg(z)*z), 'zdotc')
  call expect(scnrm2(1, v(2), 1) == 5 .and. dzasum(4, z, 1) == 36 .and. dcabs1(z(2, 2)) == 15, 'norms')
  call expect(idamax(6, b, 1) == 1 .and. idamin(6, b, 1) == 3, 'positions')
  call csscal(2, 2., v, 1)
  call expect(all(v == [(2, 4), (6, 8)]), 'csscal')

  call dgemv('No transpose', 3, 2, 1d0, a, 3, b, 1, 0d0, y, 1)
  call expect(all(y == matmul(a, b(:, 1))), 'dgemv')
  call dgemm(transa='n', transb='n', m=3, n=3, k=2, alpha=1d0, a=a, lda=3, b=b, ldb=2, beta=0d0, c=c, ldc=3)
  call expect(all(c == matmul(a, b)), 'dgemm')
  call domatcopy('C', 'T', 3, 3, 2d0, c, 3, d, 3)
  call expect(all(d == 2*transpose(c)), 'domatcopy')
  call dgemm_batch(['T'], ['T'], [3], [3], [2], [1d0], [c_loc(b)], [2], [c_loc(a)], [3], [0d0], [c_loc(d)], [3], 1, [1])
  call expect(all(d == transpose(c)), 'dgemm_batch')

  triangle = reshape([2, 1, 0, 4], shape(triangle))
  c(1:2, :) = matmul(triangle, b)
  call dtrsm('Left', 'Lower', 'N', 'N', 2, 3, 1d0, triangle, 2, c, 3)
  call expect(all(c(1:2, :) == b), 'dtrsm')
  w = 0
  call zherk('U', 'C', 2, 2, 1d0, z, 2, 0d0, w, 2)
  call expect(w(1, 2) == dot_product(z(:, 1), z(:, 2)) .and. w(2, 1) == 0, 'zherk')

  call gpublas_set_num_threads(1)
  call expect(gpublas_get_num_threads() == 1, 'threads')
  call expect(gpublas_counter(gpublas_host_calls) + gpublas_counter(gpublas_builtin_calls) == 16, 'counters')
  call expect(verify(trim(gpublas_version()), '0123456789.') == 0 .and. gpublas_version() /= '', 'version')
  call pinned_and_promised
  call solvers

contains

  subroutine solvers
    real(dp) :: square(2, 2), x(2), values(2), reals(40)
    complex(dp) :: hermitian(2, 2), work(40)
    integer :: pivots(2), integers(20), info
    square = reshape([1, 2, 4, 4], shape(square))
    x = [23, 26]
    call dgesv(2, 1, square, 2, pivots, x, 2, info)
    call expect(info == 0 .and. all(x == [3, 5]) .and. all(pivots == 2), 'dgesv')
    hermitian = reshape([(2, 0), (0, 1), (9, 9), (2, 0)], shape(hermitian))
    call zheevd('Vectors', 'Lower', 2, hermitian, 2, values, work, 40, reals, 40, integers, 20, info)
    call expect(info == 0 .and. all(abs(values - [1, 3]) < 1d-14), 'zheevd')
  end subroutine

  subroutine pinned_and_promised
    use, intrinsic :: iso_c_binding, only: c_f_pointer, c_loc, c_size_t, c_sizeof
    double precision, pointer :: pinned(:)
    integer(c_size_t), parameter :: bytes = 100 * c_sizeof(1d0)
    integer :: held
    call c_f_pointer(gpublas_malloc(bytes), pinned, [100])
    pinned = 2
    held = gpublas_promise_unchanged(c_loc(pinned), bytes)
    call expect((held == 1) .eqv. (gpublas_counter(gpublas_device_bytes) >= bytes), 'promise')
    call expect(dasum(100, pinned, 1) == 200, 'pinned')
    call gpublas_release_promise(c_loc(pinned))
    call gpublas_free(c_loc(pinned))
    call gpublas_release_gpu_memory()
    call expect(gpublas_counter(gpublas_device_bytes) == 0, 'release')
  end subroutine

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (condition) return
    print *, 'wrong: ', what
    error stop
  end subroutine
end program
