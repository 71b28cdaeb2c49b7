"""Fuse rasters lazily, chunk by chunk, on xarray and Dask. It needs the extra `dask`."""

from __future__ import annotations

import warnings
from collections.abc import Container, Hashable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, get_args

import attrs
import numpy as np

from evidframe._storage import blocks
from evidframe.arrays import Numbers, last_axis_first
from evidframe.errors import DataError, EvidframeError, MissingExtraError, SettingError
from evidframe.pipeline import FusionPipeline, FusionResult
from evidframe.roles.decision import LARGEST_BETP
from evidframe.roles.rule import CombinationRule
from evidframe.roles.uniform import Names, names_of
from evidframe.values.decision import Decision
from evidframe.values.frames import Frame, Hypothesis
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import narrowest_kind
from evidframe.values.validation import Masses, Repair

try:
    import xarray as xr
except ImportError as error:
    raise MissingExtraError('Rasters need the extra dask: pip install ".[dask]"') from error

Raster: TypeAlias = Masses | xr.DataArray | xr.Dataset
Field: TypeAlias = Literal["decision", "pignistic", "conflict", "ignorance"]

DECISION_CODES = {"tie": -1, "undetermined": -2, "outside": -3, "no data": -4}
"""What the layer `decision` holds where no single option was chosen."""

_EXTRA_DIMS = {"pignistic": "label", "mass": "set"}
_CELLS_AT_ONCE = 2**15


def fuse_rasters(
    pipeline: CombinationRule[Any, Any],  # Any: the layers are widened to the kind that it takes
    frame: Frame,
    sources: Sequence[Raster] | Mapping[str, Raster],
    *,
    fields: Sequence[Field] = get_args(Field),
    masses: Sequence[Hypothesis] = (),
    repair: Repair | None = None,
) -> xr.Dataset:
    """Run a pipeline on every cell. With Dask arrays, nothing is computed until it is asked for.

    A source is absent from a cell where any of its layers is NaN, masked, or equal to its
    attribute `_FillValue` or `nodata`. The sources must have equal coordinates.

    Args:
        pipeline: Any pipeline, or a rule.
        frame: The hypotheses.
        sources: In a list or by name. Each is a mapping from sets to layers (xarray, Dask or NumPy
            arrays, or numbers), a `Dataset` with a variable for each label, or a `DataArray` with
            a dimension whose coordinates are labels.
        fields: The layers to compute. `decision` is the place of the chosen option in its
            attribute `options`, or one of `DECISION_CODES`. `ignorance` is the mass of Θ.
        masses: Sets whose fused masses are wanted too, in the layer `mass`.
        repair: As for mass functions. `"remainder"` gives Θ whatever the layers leave.

    Returns:
        The layers, with the coordinates and the coordinate reference system of the sources. All
        are NaN where no source has data. If the sources already use the name `label` or `set`, the
        new dimension is called `label_` or `set_`.

    Examples:
        >>> from evidframe import registry
        >>> frame = Frame.of(["land", "water"])
        >>> radar = {"water": np.array([0.9, np.nan])}
        >>> camera = {"land": np.array([0.3, 0.6])}
        >>> fused = fuse_rasters(registry.pipeline(), frame, [radar, camera], repair="remainder")
        >>> fused["decision"].values
        array([1, 0], dtype=int16)
    """
    if isinstance(fields, str) or isinstance(masses, str | frozenset):
        raise SettingError("`fields` and `masses` are lists, even of one name or one set.")
    if unknown := [field for field in fields if field not in get_args(Field)]:
        raise SettingError(f"The fields are {', '.join(get_args(Field))}, not {unknown[0]!r}.")
    if not isinstance(pipeline, FusionPipeline):
        pipeline = FusionPipeline(pipeline)
    names = names_of(sources)
    listed = sources.items() if isinstance(sources, Mapping) else enumerate(sources)
    layered = {name: _layers(frame, source, name) for name, source in listed}
    given = [layer for source in layered.values() for layer in source.values()]
    layers = _aligned(list(map(_masked, given)))
    sizes = {dim: size for layer in layers for dim, size in layer.sizes.items()}
    places = [xr.DataArray(np.arange(size), dims=[dim]) for dim, size in sizes.items()]

    is_complex = any(layer.dtype.kind == "c" for layer in layers)
    is_open = any(not frame.encode(focal) for source in layered.values() for focal in source)
    kind = narrowest_kind(is_open=is_open, is_complex=is_complex)
    sets = {name: list(source) for name, source in layered.items()}
    job = _Job(pipeline, kind, frame, sets, names, fields, masses, repair, [*sizes])

    # A dry run on no cells gives the types and names, and meets every error of the settings now.
    empty = job.result([np.empty(0, layer.dtype) for layer in layers])
    samples, fused_frame = job.read(empty), pipeline.output_frame(frame)
    coords = xr.merge(
        [layer.coords for layer in given], compat="minimal", join="exact", combine_attrs="override"
    ).coords
    taken = {*sizes, *coords}
    if clashes := [name for name in samples if name in taken]:
        raise DataError(
            f"The sources have a dimension or coordinate {clashes[0]!r}, which is also the name of "
            "a fused layer. Rename it first."
        )
    extra = {name: _unused(dim, taken) for name, dim in _EXTRA_DIMS.items()}
    dims = {name: [extra[name]] if name in extra else [] for name in samples}
    extra_sizes = {dim: len(samples[name]) for name in samples for dim in dims[name]}
    arrays = xr.apply_ufunc(
        job,
        *places,
        *layers,
        dask="parallelized",
        output_core_dims=list(dims.values()),
        output_dtypes=[sample.dtype for sample in samples.values()],
        dask_gufunc_kwargs={"output_sizes": extra_sizes},
        keep_attrs=False,
    )
    fused = xr.Dataset(dict(zip(samples, arrays if len(samples) > 1 else [arrays], strict=True)))
    fused = _georeferenced(fused.assign_coords(coords), given)
    if "pignistic" in fused:
        is_numbered = all(isinstance(label, int) for label in fused_frame)
        fused.coords[extra["pignistic"]] = list(
            fused_frame if is_numbered else map(str, fused_frame)
        )
    if masses:
        fused.coords[extra["mass"]] = [fused_frame.describe(fused_frame.encode(s)) for s in masses]
    if "decision" in fused:
        fused["decision"].attrs["options"] = [str(option) for option in empty.decision.options]
    return fused.transpose(..., *sizes)


def _layers(frame: Frame, source: Raster, name: str | int) -> dict[Hypothesis, xr.DataArray]:
    if isinstance(source, xr.DataArray):
        dims = [
            dim
            for dim, index in source.indexes.items()
            if dim in source.dims and len(index) <= len(frame) and all(x in frame for x in index)
        ]
        if len(dims) != 1:
            raise DataError(
                f"Source {name!r} needs one dimension whose coordinates are labels of {frame}. "
                "Otherwise give a dictionary from sets to layers."
            )
        labels = source.indexes[dims[0]].tolist()
        source = {label: source.sel({dims[0]: label}, drop=True) for label in labels}
    items: Any = source.items()  # Any: a Dataset's keys are labels, but not by their type
    return {focal: x if isinstance(x, xr.DataArray) else xr.DataArray(x) for focal, x in items}


def _unused(name: str, taken: Container[Hashable]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def _georeferenced(fused: xr.Dataset, layers: Sequence[xr.DataArray]) -> xr.Dataset:
    """Point each layer to the coordinate that holds the reference system, as in the sources."""
    systems = [
        layer.coords[name]
        for layer in layers
        if (name := layer.encoding.get("grid_mapping") or layer.attrs.get("grid_mapping"))
        in layer.coords
    ]
    if len({system.attrs.get("crs_wkt") for system in systems} - {None}) > 1:
        warnings.warn(
            "The sources state different coordinate reference systems, and the result has the "
            "first. If they really differ, reproject the sources to one grid before fusing.",
            stacklevel=3,
        )
    for layer in fused.data_vars.values() if systems else ():
        layer.encoding["grid_mapping"] = systems[0].name
    return fused


def _masked(array: xr.DataArray) -> xr.DataArray:
    for marker in {array.attrs.get("_FillValue"), array.attrs.get("nodata")} - {None}:
        # As a Python number it is rounded to the layer's precision, as the cells that hold it were.
        array = array.where(array != np.asarray(marker).item())
    return array


def _aligned(layers: list[xr.DataArray]) -> list[xr.DataArray]:
    if not layers:
        raise SettingError("There must be at least one source.")
    named = [set(layer.dims) for layer in layers if layer.dims]
    if any(not dims <= max(named, key=len) for dims in named):
        listed = " and ".join(dict.fromkeys(str(layer.dims) for layer in layers if layer.dims))
        raise DataError(f"The layers have the dimensions {listed}. Give them the same names.")
    try:
        return list(xr.align(*layers, join="exact", copy=False))
    except ValueError as error:
        raise DataError(f"The rasters are not on one grid; resample them first. {error}") from None


@attrs.frozen
class _Job:
    """What a worker does with one chunk."""

    pipeline: FusionPipeline[Any, Any]  # Any, here and below: see `fuse_rasters`
    kind: type[MassFunction]
    frame: Frame
    sets: Mapping[str | int, list[Hypothesis]]
    names: Names
    fields: Sequence[Field]
    masses: Sequence[Hypothesis]
    repair: Repair | None
    dims: list[Hashable]

    def __call__(self, *arrays: Numbers) -> Numbers | tuple[Numbers, ...]:
        """The outputs for the position along each dimension, followed by the layers."""
        arrays = tuple(np.ma.filled(array, np.nan) for array in arrays)
        shape = np.broadcast_shapes(*(array.shape for array in arrays))
        spread = [np.broadcast_to(array, shape) for array in arrays]
        places, layers = spread[: len(self.dims)], [a.reshape(-1) for a in spread[len(self.dims) :]]
        outputs: dict[str, Numbers] = {}
        for cells in blocks(len(layers[0]), 1, _CELLS_AT_ONCE):
            for name, values in self._located(layers, places, cells).items():
                if name not in outputs:
                    outputs[name] = np.empty((len(layers[0]), *values.shape[:-1]), values.dtype)
                outputs[name][cells] = values.T
        shaped = tuple(array.reshape(*shape, *array.shape[1:]) for array in outputs.values())
        return shaped if len(shaped) > 1 else shaped[0]

    def _located(
        self, layers: list[Numbers], places: list[Numbers], cells: slice
    ) -> dict[str, Numbers]:
        """The outputs for some cells. After an error, halve them to find the first bad one."""
        picked = [layer[cells] for layer in layers]
        try:
            return self.read(self.result(picked))
        except EvidframeError as error:
            start, count = cells.start, len(picked[0])
            if count == 1:
                at = (f"{dim}={p.flat[start]}" for dim, p in zip(self.dims, places, strict=True))
                cause = str(error).replace(" in row 0", "")
                raise DataError(f"In the cell at position {', '.join(at)}: {cause}") from error
            if count:
                for half in slice(start, start + count // 2), slice(start + count // 2, cells.stop):
                    self._located(layers, places, half)
            raise

    def result(self, layers: Sequence[Numbers]) -> FusionResult[Any, Any]:
        remaining = iter(layers)
        built = [
            self._source({focal: next(remaining) for focal in sets}, name)
            for name, sets in self.sets.items()
        ]
        sources, present = zip(*built, strict=True)
        masses = self.pipeline.widen(sources)
        given = dict(zip(self.names, masses, strict=True)) if self.names else masses
        return self.pipeline.run(given, present=np.array(present))

    def _source(
        self, layers: Mapping[Hypothesis, Numbers], name: str | int
    ) -> tuple[MassFunction, Numbers]:
        absent = np.asarray(np.isnan(list(layers.values())).any(axis=0))
        if absent.any():  # any valid masses will do there
            layers = {
                focal: np.where(absent, 1 / len(layers), layer) for focal, layer in layers.items()
            }
        try:
            return self.kind(self.frame, layers, repair=self.repair), ~absent
        except EvidframeError as error:
            raise type(error)(f"Source {name!r}: {error}") from None

    def read(self, result: FusionResult[Any, Any]) -> dict[str, Numbers]:
        """The wanted outputs, with the cells along the last axis."""
        outputs, has_data = {}, np.asarray(result.present.any(axis=0))
        if self.masses:
            outputs["mass"] = np.array([result.fused.mass(focal) for focal in self.masses])
        if "ignorance" in self.fields:
            outputs["ignorance"] = result.fused.mass(result.fused.frame.theta)
        if "conflict" in self.fields:
            outputs["conflict"] = np.asarray(result.conflict)
        is_fused = self.masses or "ignorance" in self.fields  # a shortcut would then only add work
        if "pignistic" in self.fields:
            pignistic = result.fused.pignistic() if is_fused else result.pignistic
            outputs["pignistic"] = last_axis_first(pignistic)
        outputs = {name: np.where(has_data, values, np.nan) for name, values in outputs.items()}
        if "decision" in self.fields:
            rule = result.pipeline.decision or LARGEST_BETP
            decision = rule.decide(result.fused) if is_fused else result.decision
            outputs["decision"] = _codes(decision, has_data)
        return outputs


def _codes(decision: Decision, has_data: Numbers) -> Numbers:
    codes = decision.index.astype(np.int16)  # which is the code of a tie where there are several
    codes[~decision.chosen.any(axis=-1)] = DECISION_CODES["undetermined"]
    codes[decision.outside] = DECISION_CODES["outside"]
    codes[~has_data] = DECISION_CODES["no data"]
    return codes
