#!/bin/sh
# Runs programs on an installed copy of the DLL. usage: wine_test.sh SOURCE_DIR BUILD_DIR
set -eu
# shellcheck source=test/support/script.sh
. "$1/test/support/script.sh"
source=$1 helpers=$2/test/windows mingw=x86_64-w64-mingw32
unset CUDA_HOME CUDA_PATH WINEPATH GPUBLAS_MODE GPUBLAS_CPU_BLAS GPUBLAS_LOG GPUBLAS_SIMD
export WINEPREFIX="$2/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe=' GPUBLAS_THREADS=3
trap 'wineserver -k; rm -rf "$root"' EXIT

meson install -C "$2" --no-rebuild --quiet --destdir "$root/tree"
cd "$root"
mv "$(dirname "$(find tree -name bin)")" windows
cp "$source/test/demo/demo.c" program.c
cp windows/bin/* "$helpers/kernels.exe" "$helpers/loader.exe" "$helpers/libplugin.dll" .
mkdir -p "$WINEPREFIX"
wineserver --persistent
wineboot >/dev/null 2>&1

# usage: run [VARIABLE=VALUE]... wine PROGRAM... The last line shows whether it exited cleanly.
run() { timeout 200 env "$@" 2>&1 && echo 'status 0' || echo "status $?"; }
passes() { expect "$@" '^status 0$'; }

echo 'The DLL needs only Windows, and exports what its .def file says'
$mingw-objdump -p libgpublas.dll gpublas.exe >headers
grep 'DLL Name' headers | grep -viE 'kernel32|msvcrt|ntdll|api-ms-win-core' && exit 1
sed -n '/Ordinal\/Name/,/^$/s/.*[0-9]\] //p' headers | sort >exported
sed '1,2d; s/ DATA//' windows/lib/gpublas.def | sort | diff - exported

echo 'The headers are standard C and C++ for any other compiler'
for header in windows/include/gpublas/*.h; do
  sed '/#include </d' "$header" >"$(basename "$header")"
done
for header in *.h; do
  $mingw-gcc -E -U__GNUC__ "$header" | grep -E '_Complex|__[a-z]+' && exit 1
done
rm ./*.h

echo 'The commands of the installation page'
commands_under 'Linking with MinGW-w64' "$source/docs/installation.md" >commands
run sh -e commands | passes ', right, '

# The Fortran names are linked through the .def file, as Visual Studio would.
$mingw-dlltool --input-def windows/lib/gpublas.def --output-lib gpublas.lib
compile() { $mingw-gcc -O1 -Iwindows/include/gpublas "$source/test/windows/linked.c" "$@"; }
compile windows/lib/libgpublas.dll.a -o cblas.exe
compile -DFORTRAN gpublas.lib -Wl,--export-all-symbols -o fortran.exe

for program in cblas.exe fortran.exe; do
  echo "$program on the built-in kernels"
  for scene in alone threads leave traps; do run wine $program $scene | passes '^right: 0 on the GPU, 0 on the host'; done
done
for simd in avx512 avx2 portable; do
  echo "Every kernel, up to $simd"
  run GPUBLAS_SIMD=$simd wine kernels.exe | passes '^right: '
done

echo 'Errors, the log, and calls while loading and exiting'
run wine cblas.exe bad | passes '^gpublas: argument 3 of cblas_dgemv is invalid'
run wine fortran.exe bad | passes '^handled DGEMV  2$'
run GPUBLAS_LOG=Summary wine cblas.exe | passes '^gpublas: dtrsv +builtin +1 '
run GPUBLAS_MODE=gpu wine cblas.exe | passes 'calls run on the CPU: no NVIDIA driver: nvcuda.dll'
run wine loader.exe | passes '^load: right on 4' '^unload: right' '^call: right' '^exit: right'
run wine gpublas.exe info | expect 'library +Z:.*libgpublas.dll$' 'none is usable +no NVIDIA driver' '^status 1$'
run wine gpublas.exe run cblas.exe | expect 'cannot preload' '^status 2$'

echo 'Finding a host BLAS'
mkdir host
cp "$helpers/libplain_blas.dll" host/libopenblas.dll
cp "$helpers/libwide_blas.dll" host
run WINEPATH="$root/host" GPUBLAS_LOG=summary wine cblas.exe |
  passes '^gpublas: dgemm +host ' 'host BLAS .*host.libopenblas.dll$'
run WINEPATH="$root/host" wine loader.exe | passes '^call: right.* 3 built-in' '^exit: right.* 4 built-in'
(cd host && run wine ../cblas.exe) | passes ' 0 on the host'
run GPUBLAS_CPU_BLAS=host/libwide_blas.dll wine cblas.exe | passes 'it takes 64-bit integers' ' 0 on the host'
run GPUBLAS_CPU_BLAS=absent.dll wine cblas.exe | passes 'ignoring GPUBLAS_CPU_BLAS=absent.dll: absent.dll: .'

if [ ! -f "$helpers/nvcuda.dll" ]; then
  echo 'skipped: the GPU path, since this build has none'
  exit
fi
echo 'The GPU path, on the stand-in for CUDA'
mkdir -p 'a toolkit/bin/x64' older/bin
cp "$helpers/nvcuda.dll" .
cp "$helpers/cublas64_13.dll" 'a toolkit/bin/x64'
cp "$helpers/cublas64_13.dll" older/bin/cublas64_12.dll
export GPUBLAS_MODE=gpu CUDA_PATH="Z:$root/a toolkit"
for program in cblas.exe fortran.exe; do
  for scene in threads leave traps; do run wine $program $scene | passes '^right: [1-9][0-9]* on the GPU'; done
done
run GPUBLAS_LOG=summary wine kernels.exe | passes '^right: ' '^gpublas: ztrsm +gpu '
run wine loader.exe | passes '^call: right.* 3 built-in' '^exit: right.* 4 built-in'
run STANDIN_FAULT=400 wine cblas.exe threads | passes 'the call was finished on the CPU' '^right: '
run STANDIN_CUDA_12=1 CUDA_HOME="$root/older" wine gpublas.exe info | passes 'cuBLAS +12.0.0, .*older.bin.cublas64_12.dll$'
