"""Small objects as tables: variables, distributions, parameters, plans and verdicts."""

from pgmnb.core import limits
from pgmnb.core.distributions import Distribution, Joint
from pgmnb.core.errors import count, listing, magnitude
from pgmnb.core.numbers import is_symbolic
from pgmnb.core.parameters import Parameters
from pgmnb.core.variables import Variable
from pgmnb.core.verdict import Verdict
from pgmnb.display import markup as m
from pgmnb.display.dispatch import html
from pgmnb.factors.plan import Plan
from pgmnb.inference.marginals import Marginals


@html.register
def _variable(variable: Variable) -> str:
    states = listing((m.name(s) + " (on)" * (s == variable.on) for s in variable.states), 30)
    return m.block(m.heading(m.name(variable), f"∈ {{{states}}}" if variable.discrete else "∈ ℝ"))


@html.register
def _distribution(found: Distribution) -> str:
    items = list(found.items())
    if ranked := len(items) > m.MOST_ROWS and found.probabilities.dtype != object:
        items.sort(key=lambda item: -round(item[1], 12))
    body = ([m.label(state), m.bar(p), m.value(p)] for state, p in items)
    head = [m.header(m.name(found.variable)), m.header(""), m.header("P", right=True)]
    return m.block(m.table([head], body, len(items), "states, most probable first" if ranked else "states"))


@html.register
def joint_table(joint: Joint, symbol: str = "P") -> str:
    shape = joint.probabilities.shape
    if len(shape) == 2 and shape[1] <= m.MOST_COLUMNS:
        down, across = joint.variables
        top = max([float(p) for p in joint.probabilities.flat if not is_symbolic(p)], default=1) or 1
        head = [
            [m.header(""), m.header(m.name(across), span=across.size)],
            [m.header(m.name(down)), *(m.header(m.name(s), right=True) for s in across.states)],
        ]
        grid = (
            [m.label(s), *(m.shaded(p, top) for p in row)]
            for s, row in zip(down.states, joint.probabilities.tolist())
        )
        return m.block(m.table(head, grid, shape[0]))
    names = [*(m.header(m.name(v)) for v in joint.variables), m.header(""), m.header(symbol, right=True)]
    body = ([*map(m.label, states), m.bar(p), m.value(p)] for states, p in joint.items())
    return m.block(m.table([names], body, len(joint)))


@html.register
def _marginals(marginals: Marginals) -> str:
    shown = [html(marginals[name]) for name, _ in zip(marginals, range(24))]
    return m.block(
        m.row(shown), m.note(f"The first 24 of {len(marginals):,} variables." * (len(marginals) > 24))
    )


@html.register
def _parameters(parameters: Parameters) -> str:
    if not parameters:
        return m.block("No parameters.")
    head = [m.header("Parameter"), m.header("Value", right=True), m.header("Domain")]
    body = ([m.label(name), m.value(p.value), m.label(p.domain)] for name, p in parameters.items())
    return m.block(m.table([head], body, len(parameters), "parameters"))


@html.register
def _plan(plan: Plan) -> str:
    fits = limits.fits(plan.peak_bytes)
    rows = {
        "Factors": f"{plan.n_factors:,}",
        "Pairwise steps": f"{len(plan.tree.steps):,}",
        "Largest table": f"{magnitude(plan.tree.largest)} entries",
        "Multiplications": magnitude(plan.tree.products),
        "Peak memory": limits.show_bytes(plan.peak_bytes) + ", over the limit" * (not fits),
        "Order": listing((key for key in plan.order if isinstance(key, str)), 8),
    }
    body = ([m.label(key), m.cell(m.escape(text))] for key, text in rows.items())
    return m.block(m.heading("Plan", f"sums out {count(len(plan.order), 'variable')}"), m.table([], body))


def verdict_banner(verdict: Verdict) -> str:
    sign, colour = {True: ("✓", "28,150,110"), False: ("✗", m.AMBER), None: ("?", m.GREY)}[verdict.holds]
    title = f"{sign} {m.escape(verdict.claim)}: {m.escape(verdict.answer)}"
    return m.callout(f"<b>{title}</b><div>{m.escape(verdict.reason)}</div>", colour)


@html.register
def _verdict(verdict: Verdict) -> str:
    return m.block(verdict_banner(verdict))
