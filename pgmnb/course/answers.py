"""The answers to the notebooks' exercises, worked out by hand. Each notebook's solutions must agree."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pgmnb.core.variables import Discrete, binary
from pgmnb.cpds.deterministic import Deterministic
from pgmnb.cpds.noisy import NoisyAnd
from pgmnb.cpds.table import Table


class Exercise(NamedTuple):
    expected: Any  # or a function that makes it
    why: str
    hint: str
    mistakes: Sequence[tuple[Any, str]] = ()
    form: Callable[[Any], str] | None = None  # what is wrong with the form of a right answer, if anything


def _umbrella() -> Table:
    sky = Discrete("Sky", ["sun", "cloud", "rain"])
    return Table(binary("Umbrella", "no", "yes"), {"sun": 0.05, "cloud": 0.3, "rain": 0.9}, [sky])


def _majority() -> Deterministic:
    return Deterministic(binary("M"), list(map(binary, "ABC")), lambda *votes: int(sum(votes) >= 2))


def _choice() -> Table:
    choice, first, second, offer = Discrete("Sent", ["first", "second"]), *map(binary, ["L1", "L2", "Offer"])
    rows = {
        (sent, a, b): [0.1, 0.8][a if sent == "first" else b]
        for sent in choice.states
        for a in (0, 1)
        for b in (0, 1)
    }
    return Table(offer, rows, [choice, first, second])


def _leak_formula() -> Any:
    import sympy

    return 1 - (1 - sympy.Symbol("leak")) * (1 - sympy.Symbol("s") / 2) ** 2


def _series() -> NoisyAnd:
    return NoisyAnd(binary("Light"), {binary("Mains"): 1}, leak=1 - 0.9**2)


EXERCISES = {
    "0.1": Exercise(
        "Bronchitis",
        "A clear X-ray all but rules out the two diseases that show on it.",
        "Observe all three facts, and compare the bars of the three diseases.",
    ),
    "0.2": Exercise(
        0.5,
        "Setting an effect by force says nothing about its causes.",
        "Switch the explorer to Intervene, or use asia.do(...).",
        [(10 / 11, "That is the result of observing the cancer. The question intervenes.")],
    ),
    "1.1": Exercise(
        54,
        "There are 27 rows, each with two free numbers.",
        "Count the rows first, and then the free numbers in a row.",
        [(81, "Each row sums to 1, so its last number is not free.")],
    ),
    "1.2": Exercise(
        _umbrella, "One row for each state of the sky.", "Key the rows by 'sun', 'cloud' and 'rain'."
    ),
    "1.3": Exercise(
        {"Cloudy", "Wet"},
        "Cloudy blocks the fork. Wet opens the collider, and so does its child.",
        "Find the two trails from Sprinkler to Rain. Which variables lie in the middle of them?",
    ),
    "2.1": Exercise(
        0.3 * 0.3 / (0.3 * 0.3 + 2 * 0.3 * 0.6),
        "Most people of type a carry a hidden o.",
        "List the pairs of alleles that give type a, with their probabilities.",
        [
            (0.09, "That is the prior. Divide by the probability of type a."),
            (1 / 3, "The pair (a, o) can arise in two orders."),
        ],
    ),
    "2.2": Exercise(
        _majority,
        "A function has no parameters to estimate.",
        "M should be 1 when at least two parents are 1.",
    ),
    "2.3": Exercise(
        False,
        "When B is 1, C is 1 whatever A is, so A stays unknown.",
        "Can you always work out A from B and C = A or B?",
    ),
    "3.1": Exercise(
        _choice,
        "Four leaves do the work of eight rows, and in each context one letter is spurious.",
        "Ask about Sent first, and then only about the letter that was sent.",
        form=lambda cpd: "The numbers are right. Now say it with four leaves." * (cpd.n_parameters > 4),
    ),
    "3.2": Exercise(
        {"SAT", "Letter"},
        "That branch of the tree ends before either is asked about.",
        "Follow the branch Applied = no. Which parents are never tested there?",
    ),
    "3.3": Exercise(
        19,
        "One question for the first parent, and two, even and odd, for each of the other nine.",
        "What must the diagram remember after each parent? Build one for three parents and look at it.",
        [(1023, "That is the tree. In a diagram, branches with the same parity so far can join.")],
    ),
    "4.1": Exercise(
        1 - 0.9 * 0.5**3,
        "The effect stays off only if the leak and all three causes fail.",
        "Work out the probability that the effect is off, and subtract it from 1.",
        [
            (0.875, "Do not forget the leak."),
            (0.9 * 0.5**3, "That is the probability that the effect is off."),
        ],
    ),
    "4.2": Exercise(
        0.75,
        "The cause and the leak must both fail: 0.2 = 0.8 (1 − s).",
        "The 80% includes cases that the leak would have caused anyway.",
        [
            (0.8, "That counts the leak's work as the cause's."),
            (0.6, "Failures multiply; successes do not add."),
        ],
    ),
    "4.3": Exercise(
        _leak_formula,
        "Each cause succeeds with probability s/2.",
        "A cause fails if it is off, or on and unlucky.",
    ),
    "5.1": Exercise(
        math.exp(1.5),
        "A weight is the logarithm of an odds ratio, whatever the other parents are.",
        "The score is the logarithm of the odds.",
        [(1.5, "That is what it adds to the logarithm of the odds.")],
    ),
    "5.2": Exercise(math.log(0.2 / 0.8), "The logit undoes the sigmoid.", "Solve sigmoid(bias) = 0.2."),
    "5.3": Exercise(
        False, "Averaging 0, 0 and 1 gives 1/2 or 1/4, by the order.", "Try (0, 0, 1) from each side."
    ),
    "6.1": Exercise(
        0.15 + 0.85 * 0.01,
        "Opening the machine changes no probability; it only names the parts.",
        "machine.opened() makes the inner variables ordinary ones, such as 'Pressure/motor/worn'.",
    ),
    "6.2": Exercise(
        _series,
        "Each copy has its own private inner variables.",
        "Both switches must pass the current: 0.9 each.",
    ),
    "7.1": Exercise(
        1 + 4 + 0.04,
        "Variances add, and a weight counts squared.",
        "X1 = X0 + 2 V0 + noise, and the three terms are independent.",
        [(3.04, "A weight of 2 multiplies the variance by 4."), (5.2, "The noise has sd 0.2, so square it.")],
    ),
    "7.2": Exercise(
        1 / (1 + 0.6 / 0.4 / 4 * math.exp(-100 / 32 + 9 / 2)),
        "Each way is weighted by its prior and by its own density at 20 minutes.",
        "With the distance known, a bike takes 17 ± 1 minutes and a bus 30 ± 4.",
    ),
    "7.3": Exercise(
        math.sqrt(2 / math.pi),
        "That is the mean of half a bell curve.",
        "Build X and a Threshold child with a cut at 0, and observe the child.",
    ),
    "8.1": Exercise(
        4 / 5,
        "A pseudo-count keeps three rows from claiming certainty.",
        "Add the pseudo-count to each of the two states, and then divide.",
        [(1, "That is the maximum likelihood estimate, with no prior.")],
    ),
    "8.2": Exercise(
        0.6 * (1 - 0.3 * 0.8),
        "It is the chance that the paper is good and that nothing else earns the letter.",
        "Write P(L = low) as a product with one term for each cause, and differentiate.",
    ),
    "9.1": Exercise(
        1,
        "That is as far from the curve as a point can be.",
        "Which counts of heads can occur, and how often?",
    ),
    "9.2": Exercise(
        5,
        "Three biases and two free weights need five moments.",
        "Count the parameters, and the free probabilities.",
    ),
    "10.1": Exercise(
        13,
        "Matrices of rank k have dimension k(r + c − k), and summing to 1 takes one away.",
        "Two rows are free, and each other row is a combination of them.",
        [(15, "That is the number of parameters, and some of them are wasted.")],
    ),
    "10.2": Exercise(
        False,
        "The model is defective: its dimension is only 13.",
        "Counting is not enough. Ask for the dimension.",
    ),
    "11.1": Exercise(
        3,
        "It fills the whole simplex, so five parameters cannot be recovered.",
        "How many free cells has a 2 × 2 table?",
        [(5, "That is the number of parameters.")],
    ),
    "11.2": Exercise(
        3,
        "They are the 3 × 3 minors of the table laid out as a 4 × 4 matrix.",
        "What rank has that matrix at most?",
    ),
    "11.3": Exercise(
        -0.28,
        "No variance is negative, so one factor cannot explain these scores.",
        "Find A's squared loading first.",
        [(1.28, "That is the squared loading. What is left of A's variance?")],
    ),
    "12.1": Exercise(
        3,
        "The instrument's own strength cancels in the ratio.",
        "Which covariance is the other times the effect?",
        [(1 / 3, "The ratio is upside down.")],
    ),
    "12.2": Exercise(
        0,
        "The confounding hides the harm exactly.",
        "Change the parameter, and divide a covariance by a variance.",
        [(-0.5, "That is the true effect, which regression does not find.")],
    ),
    "13.1": Exercise(
        5,
        "Weights multiply along a path, and paths add.",
        "There are two directed paths.",
        [(6, "That is the indirect effect alone.")],
    ),
    "13.2": Exercise(
        5,
        "Fifteen covariances, less five loadings and five noise variances.",
        "Count the entries of Σ, and take away the model's dimension.",
        [(4, "The factor's scale is not a parameter that Σ can see.")],
    ),
}
