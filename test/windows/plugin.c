/* A DLL that multiplies as it is loaded and unloaded: under the loader's lock, and at exit with every other thread
   dead. With LOADER defined, a program that loads it twice and frees it once. */
#include <cblas.h>
#include <stdio.h>
#include <windows.h>

#ifdef LOADER

int main(void) {
  SetEnvironmentVariableA("GPUBLAS_THREADS", "4");
  FreeLibrary(LoadLibraryA("libplugin.dll"));
  Sleep(20);
  if (GetModuleHandleA("libgpublas.dll") == NULL) return 1;
  void (*multiply)(const char*) =
      (void (*)(const char*))(void (*)(void))GetProcAddress(LoadLibraryA("libplugin.dll"), "multiply");
  multiply("call");
  return 0;
}

#else

__declspec(dllexport) void multiply(const char* when) {
  enum { kOrder = 300, kArea = kOrder * kOrder };
  static double a[kArea], c[kArea];
  for (int i = 0; i < kArea; ++i) {
    a[i] = 1;
    c[i] = 0;
  }
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, kOrder, kOrder, kOrder, 1, a, kOrder, a, kOrder, 0, c, kOrder);
  int right = 1;
  for (int i = 0; i < kArea; ++i) right &= c[i] == kOrder;
  printf("%s: %s on %d threads, %d built-in so far\n", when, right ? "right" : "WRONG", gpublas_get_num_threads(),
         (int)gpublas_counter(GPUBLAS_BUILTIN_CALLS));
  fflush(stdout);
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void* exiting) {  // NOLINT(readability-identifier-naming)
  (void)self;
  if (reason == DLL_PROCESS_ATTACH) multiply("load");
  if (reason == DLL_PROCESS_DETACH) multiply(exiting != NULL ? "exit" : "unload");
  return TRUE;
}

#endif
