"""Groups of options as the keywords of a function."""

from collections.abc import Callable
from dataclasses import Field, fields, replace
from functools import wraps
from inspect import Parameter, cleandoc, signature
from typing import Any, TypeVar

R = TypeVar("R")


def takes(
    annotate: Callable[[Field[Any]], Any] = lambda option: option.type, /, **groups: Any
) -> Callable[[Callable[..., R]], Callable[..., R]]:
    """Let callers give each option of a group by its own name, and list them in signature and docstring.

    Parameters
    ----------
    annotate
        Gives an option's annotation, or None to leave it out of the signature.
    **groups
        The class of options that each of these parameters takes. A whole group may still be passed.
    """

    def decorate(function: Callable[..., R]) -> Callable[..., R]:
        own = signature(function).parameters
        members = {name: [f for f in fields(kind) if f.name not in own] for name, kind in groups.items()}

        @wraps(function)
        def with_keywords(*arguments: Any, **given: Any) -> R:
            for name, kind in groups.items():
                values = {f.name: given.pop(f.name) for f in members[name] if f.name in given}
                given[name] = replace(given.get(name) or kind(), **values)
            return function(*arguments, **given)

        shown = [f for group in members.values() for f in group if annotate(f)]
        added = [
            Parameter(f.name, Parameter.KEYWORD_ONLY, default=f.default, annotation=annotate(f))
            for f in shown
        ]
        listed = "".join(f"\n{f.name} : {f.type}\n    {f.metadata['help']}" for f in shown)
        parameters = [p for p in own.values() if p.name not in groups and p.kind != p.VAR_KEYWORD] + added
        with_keywords.__signature__ = signature(function).replace(parameters=parameters)  # type: ignore[attr-defined]
        with_keywords.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        with_keywords.__doc__ = f"{cleandoc(function.__doc__ or '')}\n\nOther Parameters\n{'-' * 16}{listed}"
        return with_keywords

    return decorate
