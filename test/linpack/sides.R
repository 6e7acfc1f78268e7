# Runs R code on R's own routines and on the GPU. The scripts' arguments are the library of controls.c, and the
# number of columns in a typical design.
arguments <- commandArgs(trailingOnly = TRUE)
dyn.load(arguments[1])
p <- as.integer(arguments[2])
n <- 8L * p
failures <- 0

counts <- function() unlist(.C("count_calls", on_gpu = 0, rejected = 0))
use <- function(mode) invisible(.C("set_mode", c(auto = 0L, cpu = 1L, gpu = 2L)[[mode]]))
use("cpu")

# Both results of `run`. The GPU must complete so many calls, or with NA any number, and have none rejected.
on_both <- function(run, gpu_calls = 1) {
  host <- run()
  before <- counts()
  use("gpu")
  on.exit(use("cpu"))
  gpu <- run()
  made <- counts() - before
  if (isTRUE(made[["on_gpu"]] != gpu_calls) || made[["rejected"]] > 0)
    stop(made[["on_gpu"]], " calls ran on the GPU, and ", made[["rejected"]], " results were rejected")
  list(host = host, gpu = gpu)
}

expect_small <- function(error, limit, what) {
  if (!isTRUE(all(abs(error) <= limit)))
    stop(what, " is off by ", signif(max(abs(error) / limit, na.rm = TRUE), 2), " times its limit")
}

# Each column is compared with its own size, or with that of the same column of `like`.
expect_close <- function(gpu, host, what, share = 1e-10, like = host) {
  stopifnot(identical(dim(gpu), dim(host)), identical(is.na(gpu), is.na(host)))
  sizes <- apply(abs(as.matrix(like)), 2, max, 0, na.rm = TRUE)
  expect_small((gpu - host)[!is.na(host)], share * rep(sizes, each = NROW(host))[!is.na(host)], what)
}

test <- function(name, code) {
  set.seed(1)
  outcome <- tryCatch({ code; "ok" }, error = function(problem) {
    failures <<- failures + 1
    paste("FAILED:", conditionMessage(problem))
  })
  cat(name, ": ", outcome, "\n", sep = "")
}

finish <- function() quit(status = failures > 0)

normal <- function(rows, cols) matrix(rnorm(rows * cols), rows)
