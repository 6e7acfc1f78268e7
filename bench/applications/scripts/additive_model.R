# Prints the deviance and degrees of freedom of an additive model. usage: Rscript additive_model.R ROWS SUBJECTS
suppressMessages(library(mgcv))
sizes <- as.numeric(commandArgs(TRUE))
set.seed(1)
rows <- sizes[1]
data <- data.frame(east = runif(rows), north = runif(rows), age = runif(rows), subject = gl(sizes[2], 1, rows))
data$y <- with(data, sin(6 * east) * cos(5 * north) + exp(age) + rnorm(sizes[2])[subject] + rnorm(rows))
fit <- bam(y ~ te(east, north, k = 12) + s(age) + s(subject, bs = "re"), data = data)
cat(format(c(deviance(fit), sum(fit$edf)), digits = 15), "\n")
