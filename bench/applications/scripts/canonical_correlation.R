# usage: Rscript canonical_correlation.R SCALE
scale <- as.numeric(commandArgs(TRUE)[1])
rows <- max(8000 * scale, 100) %/% 1
columns <- max(2000 * scale, 20) %/% 1
set.seed(1)
x <- matrix(runif(rows * columns) - 0.5, rows)
y <- x + matrix(runif(rows * columns) - 0.5, rows)
whiten <- function(data) solve(chol(crossprod(data)))
cat(format(sum(svd(t(whiten(x)) %*% crossprod(x, y) %*% whiten(y))$d), digits = 15), "\n")
