"""The log likelihood of a straight line, served to priori. The data are simulated.

Each request is a line with its number and then the arguments. The answer repeats the number.
"""

import math
import sys

X = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]
Y = [1.2, 2.7, 5.4, 6.6, 9.3, 11.4, 12.6, 15.1]


def log_likelihood(intercept: float, slope: float, sigma: float) -> float:
    squares = sum((y - intercept - slope * x) ** 2 for x, y in zip(X, Y, strict=True))
    return -squares / (2 * sigma**2) - len(X) * math.log(sigma * math.sqrt(2 * math.pi))


def main() -> None:
    for line in sys.stdin:
        number, *words = line.split()
        intercept, slope, sigma = map(float, words)
        if sigma > 0:
            print(number, log_likelihood(intercept, slope, sigma), flush=True)
        else:
            print(number, "reject sigma must be positive", flush=True)


if __name__ == "__main__":
    main()
