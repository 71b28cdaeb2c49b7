import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from dask.distributed import Client, LocalCluster

from evidframe import Frame, FusionPipeline, RealMass, SimpleWeighting, registry
from evidframe.errors import DataError, SettingError
from evidframe.methods import Dempster, Grouped, Mean
from evidframe.rasters import DECISION_CODES, fuse_rasters

FRAME = Frame.of(["crop", "forest", "water"])
COORDS = {"y": np.arange(6) * -30.0, "x": np.arange(8) * 30.0}


def scenes(count=3):
    rng = np.random.default_rng(0)
    values = rng.dirichlet(np.ones(4), (count, 6, 8))[..., :3]
    values[rng.random((count, 6, 8)) < 0.3] = np.nan
    values[:, 0, 0] = np.nan
    coords = COORDS | {"band": list(FRAME)}
    return [xr.DataArray(scene, dims=["y", "x", "band"], coords=coords) for scene in values]


def assert_each_cell(fused, pipeline, sources):
    for y, x in np.ndindex(6, 8):
        cells = [source.values[y, x] for source in sources]
        rows = [dict(zip(FRAME, c, strict=True)) for c in cells if not np.isnan(c).any()]
        cell = fused.isel(y=y, x=x)
        if not rows:
            assert cell["decision"] == DECISION_CODES["no data"]
            assert np.isnan(cell["pignistic"]).all()
            continue
        result = pipeline.run([RealMass(FRAME, row, repair="remainder") for row in rows])
        assert cell["pignistic"].values == pytest.approx(result.fused.pignistic())
        assert cell["conflict"].item() == pytest.approx(result.conflict)
        assert cell["ignorance"].item() == pytest.approx(result.fused.mass(FRAME.theta))
        assert cell["decision"] == (result.decision.index if result.decision.label else -2)


def refuse_to_compute(*args, **kwargs):
    raise AssertionError("computed too early")


@pytest.mark.parametrize("names", [("dempster",), ("pcr6", "jousselme", "pignistic:threshold=0.5")])
def test_chunks_are_fused_lazily_and_keep_their_coordinates(names):
    pipeline, sources = registry.pipeline(*names), scenes()
    chunked = [source.chunk(y=2 + at, x=5, band=1) for at, source in enumerate(sources)]
    with dask.config.set(scheduler=refuse_to_compute):
        fused = fuse_rasters(pipeline, FRAME, chunked, repair="remainder")
    assert fused["pignistic"].dims == ("label", "y", "x")
    assert fused["y"].values.tolist() == COORDS["y"].tolist()
    assert_each_cell(fused.compute(), pipeline, sources)


def test_every_form_of_a_source_and_of_no_data():
    first, second = scenes(2)
    options = {"fields": ["conflict"], "masses": ["water"], "repair": "remainder"}

    def fuse(*sources):
        return fuse_rasters(registry.pipeline(), FRAME, sources, **options).compute()

    expected = fuse(first, second)
    marked = first.fillna(-9999).assign_attrs(nodata=-9999)
    xr.testing.assert_allclose(fuse(marked, second.to_dataset("band")), expected)
    xr.testing.assert_allclose(fuse(first, second.transpose("band", "x", "y")), expected)
    plain = [
        {label: wrap(source.sel(band=label).values) for label in FRAME}
        for source, wrap in [(first, da.from_array), (second, np.ma.masked_invalid)]
    ]
    np.testing.assert_allclose(fuse(*plain)["mass"], expected["mass"])


def test_errors_name_the_source_and_the_cell():
    first, second = scenes(2)
    with pytest.raises(DataError, match="not on one grid"):
        fuse_rasters(registry.pipeline(), FRAME, [first, second.assign_coords(x=second.x + 1)])
    second[4, 7] = 0.5
    fused = fuse_rasters(registry.pipeline(), FRAME, [first, second.chunk(3)], repair="remainder")
    with pytest.raises(DataError, match=r"y=4, x=7: Source 1: The masses sum to 1.5, not 1"):
        fused.compute()


def test_a_scripts_method_on_a_real_cluster_from_disk_to_disk(tmp_path):
    class Decisive(SimpleWeighting):
        def one_case(self, sources):
            return [1 - source.mass(source.frame.theta) for source in sources]

    pipeline, sources = FusionPipeline(Dempster(), Decisive()), scenes()
    stored = xr.concat(sources, "sensor").chunk(y=3, x=4).to_dataset(name="scene")
    stored.to_zarr(tmp_path / "in.zarr", zarr_format=2)
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster):
        lazy = list(xr.open_zarr(tmp_path / "in.zarr")["scene"])
        fused = fuse_rasters(pipeline, FRAME, lazy, repair="remainder")
        fused.to_zarr(tmp_path / "out.zarr", zarr_format=2)
    assert_each_cell(xr.open_zarr(tmp_path / "out.zarr").compute(), pipeline, sources)


def test_a_double_marks_the_gaps_of_a_single_precision_layer():
    layer = xr.DataArray(np.float32([0.9, -3.4e38]), attrs={"nodata": np.float64(-3.4e38)})
    fused = fuse_rasters(registry.pipeline(), FRAME, [{"water": layer}], repair="remainder")
    assert fused["decision"].values.tolist() == [2, DECISION_CODES["no data"]]


@pytest.mark.parametrize("one", [{"fields": "decision"}, {"masses": FRAME.theta}])
def test_one_field_or_set_is_not_taken_apart(one):
    with pytest.raises(SettingError, match="are lists"):
        fuse_rasters(registry.pipeline(), FRAME, [{"water": np.ones(2)}], **one)


def projected(values, wkt="UTM zone 33N", dims=("y", "x")):
    """A layer as rioxarray opens it."""
    coords = {dim: (dim, [0.0, 30.0], {"units": "metre"}) for dim in dims}
    coords["spatial_ref"] = ((), 0, {"crs_wkt": wkt})
    layer = xr.DataArray(np.full((2, 2), values), coords, dims, attrs={"_FillValue": -1})
    layer.encoding["grid_mapping"] = "spatial_ref"
    return layer


def fuse_two(first, second, **settings):
    sources = [{"a": first}, {"b": second}]
    frame = Frame.of(["a", "b"])
    return fuse_rasters(registry.pipeline(), frame, sources, repair="remainder", **settings)


def test_the_reference_system_and_the_units_are_kept():
    bands = (projected(x).assign_coords(band=at).chunk() for at, x in enumerate([0.8, 0.5]))
    fused = fuse_two(*bands)
    assert fused["spatial_ref"].attrs == {"crs_wkt": "UTM zone 33N"}
    assert fused["x"].attrs == fused["y"].attrs == {"units": "metre"}
    assert {layer.encoding["grid_mapping"] for layer in fused.values()} == {"spatial_ref"}
    assert (fused["conflict"].attrs, "band" in fused.coords) == ({}, False)


def test_different_reference_systems_are_pointed_out():
    with pytest.warns(UserWarning, match="different coordinate reference systems"):
        fuse_two(projected(0.8), projected(0.5, "UTM zone 34N"))


def test_the_sources_may_use_the_names_of_the_new_dimensions():
    layers = (projected(x, dims=("label", "set")).chunk() for x in (0.8, 0.5))
    fused = fuse_two(*layers, masses=["a"])
    assert fused["pignistic"].dims == ("label_", "label", "set")
    assert fused["mass"].sel(set_="{a}").values == pytest.approx(np.full((2, 2), 0.4 / 0.6))
    with pytest.raises(DataError, match="'conflict', which is also the name of a fused layer"):
        fuse_two(projected(0.8, dims=("conflict", "x")), 0.5)


def test_a_rule_may_group_the_rasters_by_name():
    layers = {"radar": {"a": [0.8, np.nan]}, "copy": {"a": [0.8, 0.8]}, "camera": {"b": 0.5}}
    rule = Grouped(groups=[["camera"], ["copy", "radar"]], within=Mean(), between=Dempster())
    fused = fuse_rasters(rule, Frame.of(["a", "b"]), layers, masses=["a"], repair="remainder")
    assert fused["mass"].values[0] == pytest.approx([0.4 / 0.6] * 2)
