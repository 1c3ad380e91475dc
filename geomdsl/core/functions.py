"""The scalar functions of the language."""

# Name and number of arguments. A root is a `Power`, so `sqrt` is not here.
#   polygamma(n, x)       n is a whole number; digamma and trigamma are n = 0 and n = 1
#   lgamma(x)             log |Gamma(x)|
#   gamma_lower(a, x)     ∫ t^(a−1) e^−t over (0, x); gamma_upper is over (x, ∞)
#   beta_lower(a, b, x)   ∫ t^(a−1) (1−t)^(b−1) over (0, x)
#   besseli(ν, x)         and likewise the other three
FUNCTIONS: dict[str, int] = {
    **dict.fromkeys(["exp", "log", "abs"], 1),
    **dict.fromkeys(["sin", "cos", "tan", "cot", "sec", "csc", "asin", "acos", "atan"], 1),
    **dict.fromkeys(["sinh", "cosh", "tanh", "coth", "sech", "csch", "asinh", "acosh", "atanh"], 1),
    **dict.fromkeys(["Gamma", "lgamma", "digamma", "trigamma", "factorial", "zeta"], 1),
    **dict.fromkeys(["erf", "erfc", "normal_pdf", "normal_cdf"], 1),
    **dict.fromkeys(["polygamma", "Beta", "binomial", "gamma_lower", "gamma_upper"], 2),
    **dict.fromkeys(["besseli", "besselj", "besselk", "bessely"], 2),
    "beta_lower": 3,
}
