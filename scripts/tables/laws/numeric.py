"""The mode and entropy of a density for which they have no closed form."""

from mpmath import mp

from ..law import Law
from ..numerics.reals import INF, ZERO, Real, exp, sigmoid, softplus
from ..numerics.trapezoid import over_line


class Numeric(Law):
    """Works on a line onto which the support, (0, 1), (0, inf) or all reals, is stretched."""

    def _point(self, u: Real) -> Real:
        if self.low < 0:
            return self.centre + self.width * mp.sinh(u)
        return exp(u) if self.high == INF else sigmoid(u)

    def _log_stretch(self, u: Real) -> Real:
        if self.low < 0:
            return mp.log(self.width * mp.cosh(u))
        return u if self.high == INF else -softplus(u) - softplus(-u)

    def _log_prob_on_line(self, u: Real) -> Real:
        return self.log_prob(self._point(u))

    def _hump(self) -> tuple[Real, Real]:
        """The centre and width on the line."""
        x = self.centre
        u = ZERO if self.low < 0 else mp.log(x if self.high == INF else x / (1 - x))
        return u, self.width / exp(self._log_stretch(u))

    def mode(self) -> Real:
        """The one maximum, which must lie inside the support."""
        centre, width = self._hump()

        def slope(t: Real) -> Real:
            sides = (centre + width * (t + step) for step in (mp.ldexp(1, -50), -mp.ldexp(1, -50)))
            above, below = map(self._log_prob_on_line, sides)
            return mp.ldexp(above - below, 49)

        a, at_a = ZERO, slope(ZERO)
        b = mp.sign(at_a)
        while (at_b := slope(b)) * at_a > 0:
            a, at_a, b = b, at_b, 2 * b
        # False position, in which an end that stays put loses half of its weight.
        while at_b and abs(move := at_b * (a - b) / (at_b - at_a)) > 1e-22 * abs(b):
            at_new = slope(b + move)
            a, at_a = (b, at_b) if at_new * at_b < 0 else (a, at_a / 2)
            b, at_b = b + move, at_new
        return self._point(centre + width * b)

    def entropy(self) -> Real:
        def terms(u: Real) -> list[Real]:
            log = self._log_prob_on_line(u)
            mass = exp(log + self._log_stretch(u))
            return [mass, -mass * log if mass else ZERO]

        total, entropy = over_line(terms, *self._hump(), agreement=1e-11)
        if abs(total - 1) > 1e-16:
            raise ArithmeticError(f"the density integrates to {total}")
        return entropy
