# For rattler-build; `./dev conda` builds and tests it.
context:
  version: "0.2.0"

package:
  name: gpublas
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - meson setup ${MESON_ARGS} conda-build -Dpython=yes -Dcuda=enabled -Dfortran=disabled -Dtests=disabled
      -Dtoolkit_dir="$(echo "${PREFIX}"/targets/*-linux)" -Dpython.purelibdir="${SP_DIR}"
    - meson install -C conda-build

requirements:
  build:
    - gxx_linux-64 >=12,<15
    - sysroot_linux-64 >=2.34
    - cuda-nvcc 13.*
    - meson
    - ninja
  host:
    - python
    - cuda-version 13.*
    - cuda-cudart-dev
    - cuda-nvtx-dev
    - libcublas-dev
    - libcusolver-dev
  run:
    - python
  # Nothing is linked to CUDA. Without libcublas and libcusolver, of 12 or 13, everything runs on the CPU.
  ignore_run_exports:
    from_package:
      - cuda-nvcc
      - cuda-version
      - cuda-cudart-dev
      - cuda-nvtx-dev
      - libcublas-dev
      - libcusolver-dev

tests:
  - requirements:
      run:
        - numpy
    script:
      - gpublas run --log summary -- python -c "import numpy; numpy.eye(9) @ numpy.ones((9, 9))" 2>&1 | grep "dgemm "
      - python packaging/conda/check.py
    files:
      source:
        - packaging/conda/check.py

about:
  summary: Runs the large BLAS and LAPACK calls of unmodified programs on an NVIDIA GPU
