# Prints what a linear model has found, and which columns it has dropped. usage: Rscript linear_model.R ROWS COLUMNS
sizes <- as.numeric(commandArgs(TRUE))
set.seed(1)
rows <- sizes[1]
x <- matrix(runif(rows * sizes[2] / 2), rows)
# Each town lies in one of ten regions, so nine columns are redundant.
town <- sample(sizes[2] / 2 - 9, rows, replace = TRUE)
region <- factor(town %% 10)
y <- x %*% rnorm(ncol(x)) + sin(town) + rnorm(rows)
fit <- lm(y ~ region + factor(town) + x)
cat(format(c(fit$rank, sum(which(is.na(coef(fit)))), sum(abs(coef(fit)), na.rm = TRUE), deviance(fit)), digits = 15), "\n")
