"""Passing a named tuple of arrays between compiled functions as one pointer.

Numba passes a tuple by value, at seven machine words for each array. For a tuple of twenty arrays
that is most of the cost of a call, and most of the code that has to be compiled.
"""

from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

Arrays = TypeVar("Arrays")


def by_reference(arrays: Arrays) -> Arrays:
    """The same tuple, for functions that only read its attributes and do not outlive the caller."""
    return arrays


class _Reference(types.Type):  # type: ignore[misc]
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"reference to {target.instance_class.__name__}")

    @property
    def key(self) -> Any:
        return self.target


register_model(_Reference)(models.OpaqueModel)


@type_callable(by_reference)  # type: ignore[untyped-decorator]
def _type_of_call(_: Any) -> Any:
    return lambda arrays: _Reference(arrays)


@lower_builtin(by_reference, types.BaseNamedTuple)  # type: ignore[untyped-decorator]
def _put_on_the_stack(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pointer = builder.bitcast(cgutils.alloca_once_value(builder, arguments[0]), cgutils.voidptr_t)
    # LLVM cannot see through this empty instruction, so no load can come before the store.
    identity = ir.FunctionType(cgutils.voidptr_t, [cgutils.voidptr_t])
    return builder.asm(identity, "", "=r,0,~{memory}", [pointer], side_effect=True)


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        return reference.target[reference.target.fields.index(name)]


@lower_getattr_generic(_Reference)  # type: ignore[untyped-decorator]
def _load(context: Any, builder: Any, reference: _Reference, value: Any, name: str) -> Any:
    whole = builder.bitcast(value, context.get_value_type(reference.target).as_pointer())
    member = reference.target.fields.index(name)
    data = context.data_model_manager[reference.target[member]].get_field_position("data")
    address = builder.load(cgutils.gep_inbounds(builder, whole, 0, member, data))
    address.set_metadata("invariant.load", builder.module.add_metadata([]))  # So it is loaded once.
    array = builder.load(cgutils.gep_inbounds(builder, whole, 0, member))
    return builder.insert_value(array, address, data)
