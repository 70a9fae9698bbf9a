"""numba's compiler, spared the work that kernels do not need. It relies on numba's inner workings.

numba compiles `min`, `max`, `np.empty` and `np.zeros` as functions of their own, once for each set
of argument types, which is a quarter of a small kernel's cost. Here they are written in place.
Nor is any effort spent on code that never runs or takes no time.
"""

import gc
import operator
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from llvmlite import binding
from numba import extending, types
from numba.core import (
    cgutils,
    codegen,
    compiler,
    compiler_machinery,
    cpu,
    ir,
    ir_utils,
    pythonapi,
    untyped_passes,
)
from numba.np import arrayobj

# numba's annotations count an intrinsic's hidden first argument.
intrinsic: Any = extending.intrinsic


def _extreme(beats: Callable[[Any, Any], Any]) -> Any:
    @intrinsic
    def extreme(typing: Any, a: Any, b: Any) -> Any:
        common = typing.unify_types(a, b)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            compare = context.get_function(beats, types.boolean(common, common))
            return builder.select(compare(builder, args[::-1]), args[1], args[0])

        return common(common, common), emit

    return extreme


def _allocator(zeroed: bool) -> Any:
    @intrinsic
    def allocate(typing: Any, shape: Any, dtype: Any) -> Any:
        kind = types.Array(dtype.dtype, getattr(shape, "count", 1), "C")

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            sides = arrayobj._parse_shape(context, builder, shape, args[0])
            array = arrayobj._empty_nd_impl(context, builder, kind, sides)
            if zeroed:
                cgutils.memset(builder, array.data, builder.mul(array.itemsize, array.nitems), 0)
            return array._getvalue()

        return kind(shape, dtype), emit

    return allocate


_EXTREMES = {("min", "builtins"): _extreme(operator.lt), ("max", "builtins"): _extreme(operator.gt)}
_ALLOCATORS = {("empty", "numpy"): _allocator(False), ("zeros", "numpy"): _allocator(True)}


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _WriteInPlace(compiler_machinery.FunctionPass):
    _name = "cmpi_widget_write_in_place"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        for block in code.blocks.values():
            statements, block.body = block.body, []
            for statement in statements:
                call = getattr(statement, "value", None)
                if isinstance(call, ir.Expr) and call.op == "call" and not call.kws:
                    _rewrite(call, ir_utils.guard(ir_utils.find_callname, code, call), block)
                block.append(statement)
        code._definitions = ir_utils.build_definitions(code.blocks)
        return True


def _rewrite(call: Any, name: Any, block: Any) -> None:
    """Turn a call to one of our intrinsics, and append to the block what must go before it."""

    def assign(value: Any) -> Any:
        target = block.scope.redefine("$lean", call.loc)
        block.append(ir.Assign(value, target, call.loc))
        return target

    if name in _EXTREMES and len(call.args) > 1:
        call.func = assign(ir.Global("extreme", _EXTREMES[name], call.loc))
        while len(call.args) > 2:
            first = assign(ir.Expr.call(call.func, call.args[:2], (), call.loc))
            call.args = [first, *call.args[2:]]
    elif name in _ALLOCATORS:
        call.func = assign(ir.Global("allocate", _ALLOCATORS[name], call.loc))
        if len(call.args) == 1:
            call.args = [*call.args, assign(ir.Global("float64", np.float64, call.loc))]


class _KernelCode(codegen.JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        if module.name == "wrapper":  # it only unpacks Python's arguments, and is most of the code
            for function in module.functions:
                if not function.is_declaration and "cpython" in function.name:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)


class _StepCode(codegen.JITCodeLibrary):
    """A step is optimised and made into machine code within each caller, and not by itself."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


_NDARRAY = "cmpi_widget_ndarray"
binding.add_symbol(_NDARRAY, id(np.ndarray))


class _PythonAPI(pythonapi.PythonAPI):
    """numba unpickles the class of each array that it returns, which runs Python.

    That is slow, and a pending Ctrl-C is raised there, where numba garbles it or even crashes.
    """

    def serialize_object(self, value: Any) -> Any:
        return value if value is np.ndarray else super().serialize_object(value)

    def unserialize(self, stored: Any) -> Any:
        return self.get_c_object(_NDARRAY) if stored is np.ndarray else super().unserialize(stored)


class _Context(cpu.CPUContext):
    def get_python_api(self, builder: Any) -> _PythonAPI:
        return _PythonAPI(self, builder)


class LeanCompiler(compiler.Compiler):
    def define_pipelines(self) -> list[Any]:
        self.state.targetctx.__class__ = _Context  # each compilation has a copy of its own
        kind = _StepCode if self.state.flags.no_cpython_wrapper else _KernelCode
        self.state.library = kind(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_WriteInPlace, untyped_passes.IRProcessing)
        passes.finalize()
        return [passes]

    def compile_extra(self, function: Any) -> Any:
        # Compiling makes millions of objects, and each collection would walk them all.
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()
