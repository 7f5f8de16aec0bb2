"""A scene as a `graphviz.Digraph`, for those who want to restyle or export it."""

import os
from pathlib import Path
from typing import Any

import graphviz

from pgmnb.display.layout import LOCK
from pgmnb.display.scenes import Scene
from pgmnb.display.text import shorten
from pgmnb.display.theme import LIGHT


class Digraph(graphviz.Digraph):  # type: ignore[misc]
    """Renders with the Graphviz library inside pygraphviz, so that no `dot` program is needed."""

    def pipe(
        self, format: str | None = None, *, engine: str | None = None, encoding: str | None = None, **_: Any
    ) -> Any:
        import pygraphviz

        with LOCK:
            data = pygraphviz.AGraph(string=self.source).draw(
                format=format or self.format, prog=engine or self.engine
            )
        return data.decode(encoding) if encoding else data

    def render(
        self,
        filename: str | os.PathLike[str] | None = None,
        directory: str | os.PathLike[str] | None = None,
        view: bool = False,
        cleanup: bool = False,
        format: str | None = None,
        *,
        outfile: str | os.PathLike[str] | None = None,
        engine: str | None = None,
        **_: Any,
    ) -> str:
        format = format or (Path(outfile).suffix[1:] if outfile else self.format)
        source = self.save(
            filename or (Path(outfile).with_suffix(".gv") if outfile else None), directory=directory
        )
        target = Path(directory or "", outfile) if outfile else Path(f"{source}.{format}")
        target.write_bytes(self.pipe(format, engine=engine))
        if cleanup:
            Path(source).unlink()
        if view:
            graphviz.view(target)
        return str(target)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from pgmnb.display.markup import image

        return {"text/html": image(self.pipe("svg", encoding="utf-8"), self.comment or "A graph")}


def _label(*lines: str) -> str:
    # Graphviz reads backslashes, entities and a leading "<" in labels.
    return str(
        graphviz.nohtml(
            "\\n".join(
                shorten(line, 200).replace("\\", "\\\\").replace("&", "&amp;") for line in lines if line
            )
        )
    )


def digraph(scene: Scene) -> Digraph:
    font = {"fontname": "Helvetica", "fontcolor": LIGHT["ink"], "color": LIGHT["line"]}
    graph = Digraph(
        graph_attr={**font, "style": "dashed,rounded", **({"ordering": "out"} if scene.ordered else {})},
        node_attr={**font, "shape": "box", "fontsize": "12"},
        edge_attr={**font, "fontsize": "10", "arrowsize": "0.7"},
    )
    titles = [node.title for node in scene.nodes]
    simple = len(set(titles)) == len(titles) and all(t.isidentifier() for t in titles)
    ids = titles if simple else [f"n{i}" for i in range(len(titles))]

    def fill(target: graphviz.Digraph, group: tuple[str, ...]) -> None:
        for name, node in zip(ids, scene.nodes):
            if node.group == group:
                body = [f"{bar.label}: {bar.text}" for bar in node.bars]
                body += [" ".join(line) for line in node.curve.lines] if node.curve else []
                marked = {"observed", "intervened", "soft", "query"} & set(node.styles)
                target.node(
                    name,
                    graphviz.nohtml(_label(node.title, node.note, *body)),
                    style="rounded,dashed" if "hidden" in node.styles else "rounded",
                    peripheries="2" if "deterministic" in node.styles else None,
                    penwidth="2.2" if marked else None,
                )
        depth = len(group)
        for inner in dict.fromkeys(
            n.group[: depth + 1] for n in scene.nodes if n.group[:depth] == group != n.group
        ):
            first = next(i for i, node in enumerate(scene.nodes) if node.group[: depth + 1] == inner)
            with target.subgraph(name=f"cluster_{depth}_{first}") as cluster:
                cluster.attr(label=graphviz.nohtml(_label(inner[-1])))
                fill(cluster, inner)

    fill(graph, ())
    for edge in scene.edges:
        style = {"cut": "dotted", "trail": "bold", "both": "dashed"}.get(edge.style)
        graph.edge(
            ids[edge.tail],
            ids[edge.head],
            graphviz.nohtml(_label(edge.label)) or None,
            style=style,
            dir="both" if "both" in edge.style else None,
        )
    return graph
