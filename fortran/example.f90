! Multiplies two matrices, and says where the product ran.
!   gfortran example.f90 $(pkg-config --cflags --libs gpublas)
program example
  use gpublas
  implicit none
  integer, parameter :: n = 1000
  double precision, allocatable :: a(:, :), b(:, :), c(:, :)

  allocate (a(n, n), b(n, n), c(n, n))
  call random_number(a)
  call random_number(b)
  call dgemm('N', 'N', n, n, n, 1d0, a, n, b, n, 0d0, c, n)

  print '(2a)', 'gpublas ', trim(gpublas_version())
  print '(a, f0.6, a, f0.6)', 'c(1, n) = ', c(1, n), ', and by dot_product ', dot_product(a(1, :), b(:, n))
  print '(a, i0)', 'calls on the GPU: ', gpublas_counter(gpublas_gpu_calls)
  print '(a, i0)', 'calls on the CPU: ', gpublas_counter(gpublas_host_calls) + gpublas_counter(gpublas_builtin_calls)
end program
