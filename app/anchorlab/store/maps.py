"""Store maps. Thresholds refer to their clusters, so all that decides a patient's cluster is kept and never changes."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import JSON, Column, Connection, Float, Integer, Table, Text, cast, select

from anchorlab.core.explore.cluster_rule import ClusterRule
from anchorlab.core.explore.cohort_map import Mapped, MapSample, MapSettings
from anchorlab.core.explore.dendrogram import Tree
from anchorlab.core.explore.embedding import Projection
from anchorlab.core.explore.fixed_text import FixedText
from anchorlab.core.index.index import Index
from anchorlab.store.engine.database import created_column, id_column, metadata, owner_column
from anchorlab.store.labels import Ids
from anchorlab.store.phenotypes import phenotypes, revisions

maps = Table(
    "maps",
    metadata,
    id_column(),
    owner_column("cohort"),
    Column("key", Text, nullable=False, unique=True),  # random, so that no other cohort or site has the same
    Column("settings", JSON, nullable=False),
    Column("part", Text, nullable=False),  # which patients it is of; "" for the whole cohort
    Column("author", Text, nullable=False),
    # These three are empty until it has been made.
    Column("tree", JSON),
    Column("variances", JSON),
    Column("projection", JSON),
    created_column(),
    sqlite_autoincrement=True,
)


def _patient_columns() -> list[Column[Any]]:
    ids = [Column(name, Text, primary_key=True) for name in ("patient_id", "visit_id")]
    return [owner_column("map", primary_key=True), owner_column("cohort"), *ids]


# Only a map of a part of the cohort has these.
map_members = Table("map_members", metadata, *_patient_columns())

map_points = Table(
    "map_points",
    metadata,
    *_patient_columns(),
    Column("place", Integer, nullable=False),  # in the sample, which decides between equally near neighbours
    Column("twig", Integer, nullable=False),  # its leaf of the tree
    Column("coordinates", JSON, nullable=False),
    Column("x", Float, nullable=False),
    Column("y", Float, nullable=False),
)

cluster_names = Table(
    "cluster_names",
    metadata,
    owner_column("map", primary_key=True),
    Column("cluster", Integer, primary_key=True, autoincrement=False),
    Column("splits", Integer, primary_key=True, autoincrement=False),  # see Tree.splits_of
    Column("name", Text, nullable=False),
)

_SETTINGS, _TREE = TypeAdapter(MapSettings), TypeAdapter(Tree)
_FIXED_TEXT = TypeAdapter[FixedText | None](FixedText | None)
_ARRAYS = ("ipf", "mean", "axes")
_RULE_ARRAYS = ("ipf", "weights", "intercepts", "clusters")


@dataclass(frozen=True)
class Map:
    """A map as it is stored. `tree` and `variances` are None until it has been made."""

    id: int
    cohort_id: int
    key: str
    settings: MapSettings
    part: str
    author: str
    tree: Tree | None
    variances: list[float] | None
    created_at: datetime


def find_maps(db: Connection, **equal: Any) -> list[Map]:
    """The maps whose columns have these values, newest first."""
    query = select(*(column for column in maps.c if column.name != "projection")).filter_by(**equal)
    rows = [dict(row) for row in db.execute(query.order_by(maps.c.id.desc())).mappings()]
    for row in rows:
        row["settings"] = _SETTINGS.validate_python(
            {"basis": "published"} | row["settings"]
        )  # the first maps name none
        row["tree"] = row["tree"] and _TREE.validate_python(row["tree"])
    return [Map(**row) for row in rows]


def add_map(
    db: Connection, cohort_id: int, settings: MapSettings, author: str, part: str = "", members: Iterable[Ids] = ()
) -> Map:
    """Record a map that is yet to be made."""
    key, written = secrets.token_hex(8), _SETTINGS.dump_python(settings, mode="json")
    db.execute(maps.insert().values(cohort_id=cohort_id, key=key, settings=written, part=part, author=author))
    added = find_maps(db, key=key)[0]
    if rows := [{"patient_id": patient, "visit_id": visit} for patient, visit in members]:
        db.execute(map_members.insert().values(map_id=added.id, cohort_id=cohort_id), rows)
    return added


def finish_map(db: Connection, map: Map, index: Index, mapped: Mapped) -> None:
    """Store a map's result, unless it has been finished or deleted meanwhile."""
    projection = {name: getattr(mapped.projection, name).tolist() for name in _ARRAYS}
    projection["fixed_text"] = _FIXED_TEXT.dump_python(mapped.projection.fixed_text, mode="json")
    if rule := mapped.rule:
        projection["rule"] = {name: getattr(rule, name).tolist() for name in _RULE_ARRAYS} | {"digests": rule.digests}
    made = {
        "tree": _TREE.dump_python(mapped.tree, mode="json"),
        "variances": mapped.variances.tolist(),
        "projection": projection | {"digests": mapped.projection.digests},
    }
    if db.execute(maps.update().where(maps.c.id == map.id, maps.c.tree.is_(None)).values(**made)).rowcount:
        sample, names = mapped.sample, ("patient_id", "visit_id", "place", "twig", "coordinates", "x", "y")
        parts = (sample.rows, sample.leaves, sample.coordinates, sample.positions)
        points = [
            dict(zip(names, (*index.ids_of(row), order, leaf, coordinates, *position), strict=True))
            for order, (row, leaf, coordinates, position) in enumerate(zip(*(p.tolist() for p in parts), strict=True))
        ]
        db.execute(map_points.insert().values(map_id=map.id, cohort_id=map.cohort_id), points)


def read_projection(db: Connection, map: Map) -> tuple[Projection, ClusterRule | None]:
    """The projection of a finished map, and its rule. The first maps have no rule."""
    stored = db.execute(select(maps.c.projection).filter_by(id=map.id)).scalar_one()
    ipf, mean, axes = (np.array(stored[name]) for name in _ARRAYS)
    fixed_text = _FIXED_TEXT.validate_python(stored.get("fixed_text"))
    projection = Projection(stored["digests"], ipf, mean, axes, fixed_text)
    if not (rule := stored.get("rule")):
        return projection, None
    arrays = {name: np.array(rule[name]) for name in _RULE_ARRAYS}
    return projection, ClusterRule(map.settings.basis, map.settings.scope, fixed_text, rule["digests"], **arrays)


def read_sample(db: Connection, map_id: int, index: Index) -> MapSample:
    """A map's sample, less anyone whom the index lacks: an erasure takes out the records before the points."""
    stored = db.execute(select(map_points).filter_by(map_id=map_id).order_by(map_points.c.place))
    points = {row: point for point in stored if (row := index.row_of(point.patient_id, point.visit_id)) >= 0}
    return MapSample(
        np.array(list(points), int),
        np.array([point.twig for point in points.values()], int),
        np.array([point.coordinates for point in points.values()]),
        np.array([(point.x, point.y) for point in points.values()]).reshape(-1, 2),
    )


def read_members(db: Connection, map_id: int) -> set[Ids]:
    """The ids of the patients that a map of a part of the cohort is of."""
    rows = db.execute(select(*map_members.c["patient_id", "visit_id"]).filter_by(map_id=map_id))
    return {(patient, visit) for patient, visit in rows}


def phenotypes_using(db: Connection, map: Map) -> list[str]:
    """The names of the phenotypes with a revision, current or past, that refers to one of the map's clusterings."""
    query = select(phenotypes.c.name).join(revisions).where(phenotypes.c.cohort_id == map.cohort_id)
    return sorted(db.scalars(query.where(cast(revisions.c.definition, Text).contains(map.key)).distinct()))


def delete_map(db: Connection, map_id: int) -> None:
    """Delete a map with its points and names."""
    db.execute(maps.delete().filter_by(id=map_id))


def read_names(db: Connection, map_id: int) -> dict[tuple[int, int], str]:
    """The names that users gave to a map's clusters, by cluster and number of splits."""
    rows = db.execute(select(cluster_names).filter_by(map_id=map_id))
    return {(row.cluster, row.splits): row.name for row in rows}


def set_name(db: Connection, map_id: int, cluster: int, splits: int, name: str) -> None:
    """Store a cluster's name. An empty one removes the name that is there."""
    key = {"map_id": map_id, "cluster": cluster, "splits": splits}
    db.execute(cluster_names.delete().filter_by(**key))
    if name:
        db.execute(cluster_names.insert().values(**key, name=name))
