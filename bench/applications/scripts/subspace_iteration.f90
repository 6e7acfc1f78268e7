! usage: subspace_iteration SCALE
program subspace_iteration
  implicit none
  character(32) :: argument
  real(8) :: scale
  real(8), allocatable :: a(:, :), basis(:, :), image(:, :), small(:, :), values(:), work(:)
  integer :: n, m, i, j, round, info

  call get_command_argument(1, argument)
  read (argument, *) scale
  n = max(int(8000 * scale), 48)
  m = n / 8
  allocate (a(n, n), basis(n, m), image(n, m), small(m, m), values(m), work(64 * n))
  do concurrent(j=1:n, i=1:n)
    a(i, j) = 1d0 / (1 + abs(i - j)) + merge(real(i, 8) / n, 0d0, i == j)
  end do
  basis = a(:, 1:8 * m:8)
  do round = 1, 12
    call dgeqrf(n, m, basis, n, values, work, size(work), info)
    call dorgqr(n, m, m, basis, n, values, work, size(work), info)
    call dgemm('N', 'N', n, m, n, 1d0, a, n, basis, n, 0d0, image, n)
    call dgemm('T', 'N', m, m, n, 1d0, basis, n, image, n, 0d0, small, m)
    call dsyev('V', 'L', m, small, m, values, work, size(work), info)
    if (info /= 0) error stop 'dsyev failed'
    call dgemm('N', 'N', n, m, m, 1d0, image, n, small, m, 0d0, basis, n)
  end do
  print *, sum(values)
end program
