"""The error for a formula that cannot be used."""

from rdm_task.common.errors import UserError


class FormulaError(UserError):
    """The message names the term and a remedy."""

    def within(self, parameter: str, text: str) -> "FormulaError":
        """The same error, saying which formula it is in."""
        name = parameter.removesuffix("_s").replace("_", "-")
        return FormulaError(f"In the {name} formula '{text[:200]}': {self}")
