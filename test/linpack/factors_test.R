# dqrdc2 and dqrls against R's own, output by output.
source("sides.R")

# Past a reflector whose leading element is a rounding error, R's own signs are chance.
clear_columns <- function(qr) {
  kept <- seq_len(min(qr$rank, nrow(qr$qr) - 1))
  min(qr$rank, which(qr$qraux[kept] < 1 + 1e-9) - 1)
}

expect_same_factors <- function(gpu, host, x, share, has_exact_zeros) {
  stopifnot(identical(gpu$rank, host$rank), identical(gpu$pivot, host$pivot))
  clear <- seq_len(if (has_exact_zeros) host$rank else clear_columns(host))
  moved <- x[, host$pivot, drop = FALSE]
  expect_close(abs(qr.R(gpu)), abs(qr.R(host)), "R", share, moved)
  expect_close(qr.R(gpu)[clear, , drop = FALSE], qr.R(host)[clear, , drop = FALSE], "the sign of R", share, moved)
  below <- lower.tri(x)[, clear]
  expect_small((gpu$qr - host$qr)[, clear][below], share, "a reflector")
  expect_small((gpu$qraux - host$qraux)[clear], share * pmax(host$qraux[clear], 1), "qraux")
  stopifnot(gpu$qraux[colSums(moved != 0) == 0] == 0)
  # R's own routines must be able to go on with all the reflectors.
  gpu$rank <- min(dim(x))
  expect_close(qr.qy(gpu, qr.R(gpu, complete = TRUE)), moved, "Q R", 1e-14 * nrow(x))
  length(clear) == host$rank
}

expect_same_fit <- function(x, aliased, tol = 1e-7, share = 1e-10, has_exact_zeros = FALSE) {
  x <- unname(x)
  y <- normal(nrow(x), 3) %*% diag(c(1, 1e-9, 1e9))
  with(on_both(function() qr(x, tol)), expect_same_factors(gpu, host, x, share, has_exact_zeros))
  with(on_both(function() .lm.fit(x, y, tol)), {
    stopifnot(is.na(aliased) || min(dim(x)) - host$rank == aliased)
    as_qr <- function(fit) structure(fit[c("qr", "rank", "qraux", "pivot")], class = "qr")
    is_clear <- expect_same_factors(as_qr(gpu), as_qr(host), x, share, has_exact_zeros)
    lengths <- sqrt(colSums(x^2))[host$pivot]
    expect_close(gpu$coefficients * lengths, host$coefficients * lengths, "a coefficient", share)
    expect_close(gpu$residuals, host$residuals, "a residual", share, y)
    expect_close(gpu$effects, if (is_clear) host$effects else qr.qty(as_qr(gpu), y), "an effect", share)
  })
}

expect_left_to_host <- function(run) with(on_both(run, gpu_calls = 0), stopifnot(identical(gpu, host)))
levels_of <- function(count, rows = n) factor(sample(rep_len(seq_len(count), rows)))

test("random", expect_same_fit(normal(n, p), 0))
test("one column", expect_same_fit(normal(n, 1), 0))
test("square", expect_same_fit(normal(p, p), 0, share = 1e-8))
test("wide", expect_same_fit(normal(p, 2 * p), 0, share = 1e-8))
test("a triangle, which LAPACK would not reflect", expect_same_fit(rbind(qr.R(qr(normal(n, p))), 0, 0), 0))
test("a square diagonal", expect_same_fit(diag(rnorm(p)), 0))
test("units from 1e-60 to 1e60", expect_same_fit(normal(n, p) %*% diag(10^runif(p, -60, 60)), 0))

test("sums, copies, constants and zeros", {
  x <- cbind(0, 1, normal(n, p))
  x <- cbind(x[, 1:6], x[, 3] - 1e3 * x[, 4], matrix(3, n, 4), 0, x[, -(1:6)], x[, rep(7, 4)], normal(n, 2))
  for (tol in c(1e-7, 1e-11)) expect_same_fit(x, 11, tol)
})

# What is left of them shrinks at each step. R's own reflectors for the last ones may overflow.
test("many equal columns", {
  x <- cbind(matrix(1, n, 30), normal(n, p))
  y <- normal(n, 1)
  with(on_both(function() .lm.fit(x, y)), {
    stopifnot(identical(gpu$pivot, host$pivot), gpu$rank == p + 1, is.finite(gpu$qr))
    expect_close(gpu$coefficients, host$coefficients, "a coefficient")
  })
})

test("wide, with aliased columns before and after the last row", {
  x <- normal(p, 3 * p)
  x[, c(3, 5, p + 2, 2 * p)] <- x[, 1] + x[, 2]
  expect_same_fit(x, 0, share = 1e-8)
  with(on_both(function() qr(x)), expect_close(gpu$qraux[p + 1:2], host$qraux[p + 1:2], "qraux", 1e-8))
})
test("wide, of low rank", expect_same_fit(normal(p, 5) %*% normal(5, 3 * p), p - 5))

test("indicators with leading zeros of either sign", {
  x <- diag(p)[c(rep(1, p), levels_of(p, n - p)), ]
  expect_same_fit(x, 0, has_exact_zeros = TRUE)
  expect_same_fit(-x, 0, has_exact_zeros = TRUE)
})

for (is_sorted in c(FALSE, TRUE)) {
  arranged <- if (is_sorted) sort else identity
  test(paste("nested factors, sorted:", is_sorted), {
    class <- arranged(levels_of(p))
    school <- factor(as.integer(class) %/% 3)
    expect_same_fit(model.matrix(~ school + class + rnorm(n)), nlevels(school) - 1)
    expect_same_fit(model.matrix(~ class + school + rnorm(n)), nlevels(school) - 1, tol = 1e-11)
  })
  test(paste("empty cells, sorted:", is_sorted), {
    side <- ceiling(sqrt(2 * p))
    cell <- sample(side^2, p)[arranged(levels_of(p))]
    x <- model.matrix(~ factor(cell %% side) * factor(cell %/% side))
    expect_same_fit(x, ncol(x) - p)
  })
}

test("long sums of equal terms pass the checks", {
  class <- sort(levels_of(6, 2 * n))
  x <- model.matrix(~ class + factor(as.integer(class) %/% 3))
  y <- cbind(1, 100 + as.integer(class))
  with(on_both(function() .lm.fit(x, y)), expect_close(gpu$coefficients, host$coefficients, "a coefficient"))
})

test("columns that are nearly aliased", {
  x <- normal(n, p)
  x[, 4] <- x[, 1] + 1e-6 * x[, 4]
  x[, 6] <- x[, 2] + 3e-8 * x[, 6]
  expect_same_fit(x, 1, share = 1e-5)
  expect_same_fit(x, 0, tol = 0, share = 1e-4)
  expect_same_fit(x, 2, tol = 1e-2)
})

test("sparse designs keep R's pivots", for (trial in 1:60) {
  rows <- sample(2:30, 1)
  x <- matrix(rbinom(rows * 24, 1, runif(1, 0.03, 0.5)), rows) + 0
  with(on_both(function() qr(x), NA), stopifnot(identical(gpu[c("rank", "pivot")], host[c("rank", "pivot")])))
})

test("columns of any remaining length keep R's pivots, or are the host's", {
  before <- counts()[["on_gpu"]]
  for (trial in 1:100) {
    x <- normal(sample(c(6, 12, 200), 1), 10)
    for (col in sample(2:10, 2))
      x[, col] <- x[, 1:col] %*% c(10^-runif(col - 1, 0, sample(8, 1)), sample(0:1, 1) * 10^-runif(1, 3, 13))
    tol <- sample(c(1e-3, 1e-7, 1e-11), 1)
    with(on_both(function() qr(x, tol), NA), stopifnot(identical(gpu[c("rank", "pivot")], host[c("rank", "pivot")])))
  }
  stopifnot(counts()[["on_gpu"]] - before > 50)
})

test("the caller's labels are moved", {
  x <- normal(n, 4)[, c(1, 1, 2, 3)]
  run <- function()
    .Fortran(.F_dqrdc2, rbind(x, NaN), n + 1L, n, 4L, 1e-7, 0L, double(4), 4:1 * 10L, double(8), NAOK = TRUE)
  with(on_both(run), stopifnot(gpu[[8]] == c(40, 20, 10, 30), gpu[[6]] == 3, is.nan(gpu[[1]][n + 1, ])))
})

test("a column at the threshold is the host's", {
  q <- qr.Q(qr(normal(n, p)))
  q[, p] <- q[, 1] + 1e-7 * q[, p]
  expect_left_to_host(function() qr(q))
})

test("a column that fades gradually is the host's, whose running length keeps its first error", {
  q <- qr.Q(qr(normal(n, p)))
  q[, p] <- q[, 1:7] %*% 10^-(0:6)
  expect_left_to_host(function() qr(q))
})

test("what is not finite, extreme or empty is the host's", {
  x <- normal(n, p)
  factorise <- function(x) .Fortran(.F_dqrdc2, x, n, n, p, 1e-7, 0L, double(p), 1:p, double(2 * p), NAOK = TRUE)
  for (odd in c(NA, NaN, Inf, 1e200)) expect_left_to_host(function() factorise(replace(x, n + 2, odd)))
  for (factor in c(0, 1e-200)) expect_left_to_host(function() .lm.fit(factor * x, x[, 1]))
  expect_left_to_host(function() qr(x[0, ]))
  expect_left_to_host(function() qr(x[, 0]))
  expect_left_to_host(function() qr(x[, c(1, 1, 2)], tol = 0))
})

finish()
