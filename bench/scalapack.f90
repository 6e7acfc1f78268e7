! Times one of ScaLAPACK's solvers. For each block size it prints the seconds, and the residual as a multiple of
! n times the rounding unit. usage: scalapack lu|cholesky|eigen ORDER GRID_ROWS GRID_COLUMNS BLOCK...
program scalapack
  implicit none
  integer, external :: numroc
  real(8), external :: pdlange
  character(16) :: solver
  integer :: n, grid, grid_rows, grid_columns, row, column, rows, columns, position, info
  integer :: matrix(9), vector(9)
  real(8), allocatable :: a(:, :), original(:, :), x(:), b(:)
  real(8) :: began, seconds, residual

  call get_command_argument(1, solver)
  n = argument(2)
  call blacs_get(-1, 0, grid)
  call blacs_gridinit(grid, 'R', argument(3), argument(4))
  call blacs_gridinfo(grid, grid_rows, grid_columns, row, column)
  call seed()
  do position = 5, command_argument_count()
    call distribute(argument(position))
    select case (solver)
    case ('lu')
      call lu()
    case ('cholesky')
      call cholesky()
    case ('eigen')
      call eigen()
    case default
      error stop 'no such solver'
    end select
    if (row == 0 .and. column == 0) print *, seconds, residual / (n * epsilon(1d0))
    deallocate (a, original, x, b)
  end do
  call blacs_exit(0)

contains

  integer function argument(number)
    integer, intent(in) :: number
    character(16) :: text
    call get_command_argument(number, text)
    read (text, *) argument
  end function

  subroutine seed()
    integer :: length, i
    call random_seed(size=length)
    call random_seed(put=[(7919 * i * (1 + row + grid_rows * column), i=1, length)])
  end subroutine

  subroutine distribute(block)
    integer, intent(in) :: block
    integer :: i
    rows = max(numroc(n, block, row, 0, grid_rows), 1)
    columns = max(numroc(n, block, column, 0, grid_columns), 1)
    call descinit(matrix, n, n, block, block, 0, 0, grid, rows, info)
    call descinit(vector, n, 1, block, block, 0, 0, grid, rows, info)
    allocate (a(rows, columns), x(rows))
    call random_number(a)
    call random_number(x)
    a = a - 0.5d0
    if (solver == 'cholesky') then
      do i = 1, n
        call pdelset(a, i, i, matrix, sqrt(real(n, 8)) + 1)
      end do
    end if
    original = a
    b = x
    began = now()
  end subroutine

  real(8) function now()
    integer(8) :: ticks, rate
    call blacs_barrier(grid, 'A')
    call system_clock(ticks, rate)
    now = real(ticks, 8) / rate
  end function

  subroutine stop_clock()
    seconds = now() - began
    if (info /= 0) error stop 'the solver has failed'
  end subroutine

  real(8) function norm(array, descriptor)
    real(8), intent(in) :: array(*)
    integer, intent(in) :: descriptor(9)
    real(8) :: unused(1)
    norm = pdlange('F', n, descriptor(4), array, 1, 1, descriptor, unused)
  end function

  ! result = op(array) factor - subtracted result
  subroutine multiply(op, array, factor, subtracted, result)
    character, intent(in) :: op
    real(8), intent(in) :: array(:, :), factor(:), subtracted
    real(8), intent(inout) :: result(:)
    if (op == 'S') then
      call pdsymv('L', n, 1d0, array, 1, 1, matrix, factor, 1, 1, vector, 1, -subtracted, result, 1, 1, vector, 1)
    else
      call pdgemv(op, n, n, 1d0, array, 1, 1, matrix, factor, 1, 1, vector, 1, -subtracted, result, 1, 1, vector, 1)
    end if
  end subroutine

  ! Of x as a solution for b. The op 'S' takes the matrix as symmetric.
  real(8) function backward_error(op)
    character, intent(in) :: op
    call multiply(op, original, x, 1d0, b)
    backward_error = norm(b, vector) / (norm(original, matrix) * norm(x, vector))
  end function

  subroutine lu()
    integer, allocatable :: pivots(:)
    allocate (pivots(rows + matrix(5)))
    call pdgesv(n, 1, a, 1, 1, matrix, pivots, x, 1, 1, vector, info)
    call stop_clock()
    residual = backward_error('N')
  end subroutine

  subroutine cholesky()
    call pdposv('L', n, 1, a, 1, 1, matrix, x, 1, 1, vector, info)
    call stop_clock()
    residual = backward_error('S')
  end subroutine

  ! The larger error of A Z x = Z L x and Z'Z x = x.
  subroutine eigen()
    integer, external :: indxl2g
    real(8), allocatable :: z(:, :), values(:), work(:), zx(:), zlx(:)
    integer, allocatable :: integer_work(:)
    real(8) :: wanted(1)
    integer :: i
    allocate (z(rows, columns), values(n), zx(rows), zlx(rows), integer_work(7 * n + 8 * grid_columns + 2))
    call pdsyevd('V', 'L', n, a, 1, 1, matrix, values, z, 1, 1, matrix, wanted, -1, integer_work, size(integer_work), info)
    ! The query asks for less than pdlasrt needs with large blocks.
    allocate (work(int(wanted(1)) + matrix(5) * (rows + columns + 2 * matrix(5))))
    call pdsyevd('V', 'L', n, a, 1, 1, matrix, values, z, 1, 1, matrix, work, size(work), integer_work, size(integer_work), info)
    call stop_clock()
    call multiply('N', z, x, 0d0, zx)
    call multiply('N', z, x * [(values(min(indxl2g(i, matrix(5), row, 0, grid_rows), n)), i=1, rows)], 0d0, zlx)
    call multiply('S', original, zx, 1d0, zlx)
    call multiply('T', z, zx, 1d0, b)
    residual = max(norm(zlx, vector) / maxval(abs(values)), norm(b, vector)) / norm(x, vector)
  end subroutine
end program

! Replaces the PBLAS's own, which cuts many of a rank's products into strips of 32.
integer function pilaenv(context, precision)
  integer, intent(in) :: context
  character, intent(in) :: precision
  pilaenv = 512
end function
