/* The types in which the complex dot products return their value. */
#ifndef GPUBLAS_COMPLEX_H
#define GPUBLAS_COMPLEX_H

#ifdef __GNUC__
__extension__ typedef float _Complex gpublas_complex_float;
__extension__ typedef double _Complex gpublas_complex_double;
#else
typedef struct {
  float real, imag;
} gpublas_complex_float;
typedef struct {
  double real, imag;
} gpublas_complex_double;
#endif

#endif
