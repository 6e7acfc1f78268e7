C     A Fortran 77 caller, with no module and with its own XERBLA.
      PROGRAM PLAIN
      COMPLEX CDOTC, X, Y
      REAL SNRM2, V(2)
      LOGICAL LSAME
      EXTERNAL CDOTC, SNRM2, LSAME
      INTEGER LAST
      COMMON /SEEN/ LAST
      DATA X, Y, V /(1., 2.), (3., 4.), 3., 4./
      IF (CDOTC(1, X, 1, Y, 1) .NE. (11., -2.)) STOP 1
      IF (SNRM2(2, V, -1) .NE. 5.) STOP 2
      IF (.NOT. LSAME('n', 'N') .OR. LSAME('T', 'N')) STOP 3
      LAST = 0
      CALL SGEMV('N', -1, 1, 1., V, 1, V, 1, 0., V, 1)
      IF (LAST .NE. 2 .OR. V(1) .NE. 3.) STOP 4
      END

      SUBROUTINE XERBLA(NAME, INFO)
      CHARACTER*(*) NAME
      INTEGER INFO, LAST
      COMMON /SEEN/ LAST
      IF (NAME .EQ. 'SGEMV' .AND. LEN(NAME) .EQ. 6) LAST = INFO
      END
