% Prints the mean temperature of an evenly heated cube with a cold surface. usage: octave-cli conduction.m ELEMENTS_ACROSS
n = str2double(argv(){1}) - 1;
h = 1 / (n + 1);
stiffness = spdiags(ones(n, 1) * [-1 2 -1], -1:1, n, n) / h;
mass = spdiags(ones(n, 1) * [1 4 1], -1:1, n, n) * h / 6;
% Trilinear elements.
system = kron(stiffness, mass, mass) + kron(mass, stiffness, mass) + kron(mass, mass, stiffness);
system = (system + system') / 2;
printf("%.15g\n", mean(system \ (h^3 * ones(n^3, 1))));
