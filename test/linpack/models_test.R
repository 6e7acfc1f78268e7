# What users of R see: models, their accuracy, and the functions that apply a QR factorisation.
source("sides.R")

data <- local({
  set.seed(1)
  class <- factor(sample(rep_len(seq_len(p %/% 2), n)))
  frame <- data.frame(class, school = factor(as.integer(class) %/% 3), year = sample(1990:2020, n, TRUE),
                      age = sample(20:70, n, TRUE), weight = rexp(n)^3)
  transform(frame, born = year - age, y = age + as.integer(class) + rnorm(n), count = rpois(n, age / 10))
})
expect_equal <- function(sides, tolerance = 1e-9) stopifnot(all.equal(sides$gpu, sides$host, tolerance = tolerance))

test("lm, and what is made from it", {
  fits <- on_both(function() lm(y ~ school + class + year + age + born, data, weights = weight))
  stopifnot(sum(is.na(coef(fits$gpu))) == nlevels(data$school))
  predicted <- function(fit) suppressWarnings(predict(fit, data[1:9, ], se.fit = TRUE))
  for (part in c(coef, fitted, resid, anova, hatvalues, vcov, predicted, function(fit) coef(summary(fit))))
    expect_equal(lapply(fits, part))
})

test("glm", {
  run <- function() glm(count ~ class + school + age, poisson, data)[c("coefficients", "deviance", "rank", "iter")]
  # Each iteration has a product too.
  expect_equal(on_both(run, gpu_calls = 2 * run()$iter))
})

# In the worst coefficient. R's own error is partly luck, so it is also taken on multiples of the problem.
expect_as_accurate <- function(x, y, exact) {
  error <- function(times = 1) max(abs(.lm.fit(times * x, times * y)$coefficients / exact - 1))
  with(on_both(error), expect_small(gpu, 10 * max(host, error(3), error(5)), "a coefficient"))
}

# Small integers make y exact.
expect_solved <- function(x, weights = 1) {
  exact <- matrix(sample(c(-9:-1, 1:9), 20 * ncol(x), TRUE), ncol(x))
  expect_as_accurate(weights * x, weights * x %*% exact, exact)
}
integers <- function(rows, cols) round(100 * normal(rows, cols))

test("Longley's data", expect_solved(cbind(1, round(1000 * as.matrix(longley[1:6])))))
test("a polynomial", expect_solved(outer(seq_len(n) %% 21, 0:8, `^`)))
test("a square of years", expect_solved(cbind(outer(data$year, 0:2, `^`), integers(n, p))))
for (heavy in list(1:5, n - 0:4, seq_len(p %/% 2)))
  test("a few heavy rows", expect_solved(integers(n, p), replace(rep(1, n), heavy, 2^18)))
test("falling weights", expect_solved(integers(n, p), 2^-round(seq_len(n) * 18 / p)))

for (shape in list(c(n, p), c(p, p), c(p, 2 * p))) {
  test(paste("applying the factors of", shape[1], "x", shape[2]), {
    x <- normal(shape[1], shape[2])
    if (shape[1] != shape[2]) x[, 3] <- x[, 1]
    factors <- qr(x)
    y <- normal(shape[1], 5)
    for (part in c(qr.qy, qr.qty, qr.coef, qr.resid, qr.fitted)) expect_equal(on_both(function() part(factors, y)))
    expect_equal(on_both(function() qr.Q(factors)))
    expect_equal(on_both(function() qr.fitted(factors, y, k = 2)))
    # These also leave Q^T y in y.
    apply_with <- function(routine, ...)
      .Fortran(routine, factors$qr, nrow(x), factors$rank, factors$qraux, y, 5L, 0 * y, ...)
    for (routine in list(.F_dqrrsd, .F_dqrxb)) expect_equal(on_both(function() apply_with(routine)))
    expect_equal(on_both(function() apply_with(.F_dqrcf, 7L)))
  })
}

test("signs that rounding decides do not depend on the router", {
  x <- model.matrix(~ 0 + factor(sample(140, 4000, TRUE)))
  y <- rnorm(4000)
  first <- .lm.fit(x, y)
  stopifnot(any(first$qraux[seq_len(first$rank)] < 1 + 1e-12))
  use("auto")
  later <- replicate(8, .lm.fit(x, y)$effects)
  use("cpu")
  stopifnot(later == first$effects)
})

test("qr.solve", {
  x <- normal(p, p)
  expect_equal(on_both(function() qr.solve(x), gpu_calls = 2))
})

test("a singular triangle and missing values are the host's", {
  factors <- qr(normal(n, p))
  y <- normal(n, 2)
  expect_equal(on_both(function() qr.coef(factors, replace(y, 1, NA)), gpu_calls = 0), tolerance = 0)
  factors$qr[2, 2] <- 0
  expect_equal(on_both(function() tryCatch(qr.coef(factors, y), error = conditionMessage), gpu_calls = 0))
})

finish()
