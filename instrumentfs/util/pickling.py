"""Send a user's own functions and estimators to workers, which may be unable to import them."""

import io
import pickle
import sys
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle


class PickledByValue(cloudpickle.Pickler):
    """Stands for a function, and unpickles as it. Code that is not installed goes by value."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._file, self._modules = function, io.BytesIO(), list[ModuleType]()
        super().__init__(self._file)
        try:
            self.dump(function)
        finally:
            for module in self._modules:
                cloudpickle.unregister_pickle_by_value(module)

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)

    def reducer_override(self, value: Any) -> Any:
        is_code = isinstance(value, type | FunctionType)
        module = sys.modules.get(value.__module__) if is_code else None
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
