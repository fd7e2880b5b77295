"""The error for a formula that cannot be used."""

from rdm_task.common.errors import UserError


class FormulaError(UserError):
    """The message names the term and a remedy."""

    @classmethod
    def of_outcome(cls, column: str) -> "FormulaError":
        return cls(
            f"{column} is an outcome of the same trial, so it cannot explain that trial's "
            f"decision. Remove it, or use the trial before's: previous({column})."
        )

    def within(self, parameter: str, text: str) -> "FormulaError":
        """The same error, saying which formula it is in."""
        name = parameter.removesuffix("_s").replace("_", "-")
        return FormulaError(f"In the {name} formula '{text[:200]}': {self}")
