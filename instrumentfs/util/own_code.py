"""Run a user's own functions and estimators in the workers."""

import io
import logging
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from .workers import Workers

_CODE = (type, FunctionType)

_log = logging.getLogger(__name__)


def run_own_code(
    workers: Workers,
    function: Callable[..., Any],
    own: object,
    tasks: Sequence[tuple],
    *,
    first_alone: bool = False,
) -> Iterator[tuple[int, Any]]:
    """`Workers.run` of `function(own, *task)`, where `own` may hold a user's code.

    That code is pickled by value. It runs in this process if pickling fails or there is one job.
    """
    if workers.jobs > 1 or workers.scheduler:
        try:
            pickled = _PickledByValue(own)
        except Exception as error:  # pickling runs the objects' own methods
            _log.info("Working in one process, since others cannot be sent this (%s).", error)
        else:
            tasks = [(pickled, *task) for task in tasks]
            return workers.run(function, tasks, first_alone=first_alone)
    return enumerate(function(own, *task) for task in tasks)


class _PickledByValue(cloudpickle.Pickler):
    """Unpickles as the original value. Code that is not installed is pickled by value."""

    def __init__(self, value: object) -> None:
        self._file, self._modules = io.BytesIO(), list[ModuleType]()
        super().__init__(self._file)
        try:
            self.dump(value)
        finally:
            for module in self._modules:
                cloudpickle.unregister_pickle_by_value(module)

    def reducer_override(self, value: Any) -> Any:
        module = sys.modules.get(value.__module__) if isinstance(value, _CODE) else None
        is_new = module and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
        if module and is_new and _is_users(module):
            cloudpickle.register_pickle_by_value(module)
            self._modules.append(module)
        return super().reducer_override(value)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._file.getvalue(),)


def _is_users(module: ModuleType) -> bool:
    file, package = getattr(module, "__file__", None) or "", module.__name__.partition(".")[0]
    is_installed = "-packages" in file or package in (*sys.stdlib_module_names, "instrumentfs")
    return file.endswith(".py") and not is_installed
