"""The report's section on one capture: who was there, where, and how far that can be trusted."""

from pathlib import Path

import pandas as pd

from jcas_pipelines.fusion.occupancy.totals import line_totals, zone_totals
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.report.charts.by_table import CHARTS
from jcas_pipelines.report.charts.floors import paths_chart
from jcas_pipelines.report.images import Picture
from jcas_pipelines.report.origin import heard_in, site_of
from jcas_pipelines.report.page import Number, Section, Tables, captioned
from jcas_pipelines.report.sections.names import capture_folder, capture_name
from jcas_pipelines.report.text import count, duration, moment
from jcas_pipelines.report.web.replay import replay_html
from jcas_pipelines.settings import differences
from jcas_pipelines.tables import TABLES

PICTURES = {
    "heat_map": "The heat map: where people spent their time.",
    "occupancy": "Head counts.",
    "visits": "Visits to the zones.",
    "crossings": "Crossings of the lines. Left and right are as seen from a line's start.",
}
MOST_NAMED = 4  # radars or findings, in the warnings that open a page


def capture_section(home: Path, tables: Tables) -> Section:
    """From the tables of one fusion run. Those of the first release have no counts."""
    metrics = tables["fusion_metrics"]
    capture, config = metrics.ids[0], metrics.config
    times = tables["sidelink_load"].frame(["time"])["time"]
    name = capture_name(home, capture)
    source = metrics.provenance.get("source") or capture_folder(home, capture)
    changed = list(differences(config["fusion"], FusionSettings(mode=config["fusion"]["mode"]).model_dump(mode="json")))
    length = duration(times.max() - times.min() + config["period_s"]) if len(times) else "no length"
    text = (
        f"{'A simulated capture' if config['simulated'] else 'A capture'} of {length} from "
        f"{count(len(site_of(metrics).radars), 'radar')}, fused in {config['fusion']['mode']} mode. "
        + ("The true positions are known." if config["has_truth"] else "It has no truth, so its errors are not known.")
        + (f" Its source is {source}." if source else "")
        + (f" In the tables it is {capture}." if name != capture else "")
        + (f" Changed settings: {', '.join(changed)}." if changed else "")
    )
    section = Section(f"Capture {name}", text, markup=replay_html(tables))
    section.numbers = [*_people(tables), *(_accuracy(tables) if config["has_truth"] else [])]
    section.figures, section.warnings = _pictures(tables), _warnings(tables)
    section.tables = [rows for rows in (*_answers(tables), *_quality(tables)) if len(rows)]
    return section


def _people(tables: Tables) -> list[Number]:
    truth = tables["capture_truth"].frame(["target"])["target"]
    known = f" The truth has {truth.nunique():,}." if tables["capture_truth"].config["has_truth"] else ""
    if "occupancy" not in tables or not len(tables["occupancy"]):
        return [Number("People tracked", f"{tables['fusion_metrics'].frame()['tracks'][0]:,}", "", known)]
    (site,) = _zones(tables).head(1).itertuples()
    most = f"At most {site.most_people:.0f} at once. " if pd.notna(site.most_people) else ""
    people = f"{len(tables['people']):,}" if len(tables["people"]) or pd.notna(site.most_people) else "unknown"
    blind = f"For {duration(site.unknown_s)} the radars saw too little to count." if site.unknown_s else ""
    return [
        Number("People tracked", people, "", f"{most}Someone who leaves and returns counts again.{known}"),
        Number(
            "Time with a head count",
            _percent(1 - site.unknown_s / (site.occupied_s + site.empty_s + site.unknown_s)),
            "Higher",
            blind or "The radars had the floor in view throughout.",
        ),
    ]


def _accuracy(tables: Tables) -> list[Number]:
    scores = tables["fusion_metrics"].frame().iloc[0]
    paper = "The fusion paper reports 0.09 to 0.11 m on its own recordings."
    numbers = {
        "mae_m": Number("Position error per axis", "{:.3f} m", "Lower", paper),
        "gospa_m": Number("Scene error (GOSPA)", "{:.3f} m", "Lower", "One person missed throughout would add 0.25 m."),
        "switches": Number("Identity switches", "{:,.0f}", "Lower", "At 0, everybody kept their number."),
    }
    return [
        each._replace(value=each.value.format(scores[key])) for key, each in numbers.items() if pd.notna(scores[key])
    ]


def _percent(share: float) -> str:
    """A little less than all is never rounded up to it."""
    return f"{share:.0%}" if share == 1 or share < 0.99 else f"{min(share, 0.999):.1%}"


def _warnings(tables: Tables) -> list[str]:
    if "outages" not in tables:
        return ["This result has no counts or outages. Fuse the capture again to get them."]
    outages = tables["outages"].frame()
    silent = (outages["end_time"] - outages["start_time"]).groupby(outages["radar"]).agg(["sum", "size"])
    named = [
        f"{radar} for {duration(seconds)} in {count(times, 'outage')}"
        for radar, seconds, times in silent.nlargest(MOST_NAMED, "sum").itertuples()
    ]
    named += [f"{len(silent) - len(named)} more for less"] * (len(silent) > len(named))
    warnings = [f"Radars were silent: {'; '.join(named)}."] if named else []
    if (heard := len(heard_in(tables["positions"]))) < (radars := len(site_of(tables["positions"]).radars)):
        warnings.append(
            f"Only {heard} of the {radars} radars bear on these positions. For the whole site, fuse with "
            "--set viewpoint=server, in any mode but local."
        )
    concerns = list(_findings(tables).query("level != 'note' and subject != 'outages'")["message"].unique())
    more = len(concerns) - MOST_NAMED
    return warnings + concerns[:MOST_NAMED] + [f"The checks have {more} more findings, listed below."] * (more > 0)


def _findings(tables: Tables) -> pd.DataFrame:
    """What the checks found that is worth a word."""
    if "capture_findings" not in tables:
        return pd.DataFrame(columns=TABLES["capture_findings"].names)
    return tables["capture_findings"].frame().query("level != 'ok'")


def _pictures(tables: Tables) -> dict[str, Picture]:
    pictures: dict[str, Picture] = {}
    if len(paths := tables.get("trajectories", tables["positions"])):
        pictures["Where people walked."] = paths_chart(paths, "Paths", tables["capture_truth"])
    return pictures | {text: CHARTS[name](tables[name]) for name, text in PICTURES.items() if len(tables.get(name, ()))}


def _zones(tables: Tables) -> pd.DataFrame:
    return zone_totals(tables["occupancy"].frame(), tables["visits"].frame())


def _answers(tables: Tables) -> list[pd.DataFrame]:
    if "occupancy" not in tables:
        return []
    lines = line_totals(tables["crossings"].frame(), [line.name for line in site_of(tables["crossings"]).lines])
    return [
        captioned(
            _zones(tables)[1:].round(1),
            "Zones, counted with hindsight. A zone is unknown, and not empty, while too little of it is in view.",
            zone="Zone",
            visits="Visits",
            mean_dwell_s="Mean stay (s)",
            most_people="Most at once",
            occupied_s="Occupied (s)",
            unknown_s="Unknown (s)",
        ),
        captioned(lines, "Crossings.", line="Line", left="To the left", right="To the right"),
        captioned(
            _with_moments(tables["people"].frame().round(2)),
            "People, numbered anew with hindsight. Speed is the mean while walking.",
            track="Track",
            start_time="From",
            end_time="To",
            distance_m="Walked (m)",
            speed_mps="Speed (m/s)",
        ),
    ]


def _quality(tables: Tables) -> list[pd.DataFrame]:
    radars = captioned(
        tables["capture_radars"].frame(),
        "What was read from each radar.",
        radar="Radar",
        format="Format",
        frames="Frames",
        points="Detections",
        frames_missing="Frames missing",
        frames_dropped="Frames damaged",
        clock="Clock",
    )
    if not {"outages", "scores"} <= tables.keys():
        return [radars]
    outages = tables["outages"].frame().assign(seconds=lambda rows: (rows["end_time"] - rows["start_time"]).round(1))
    scores = tables["scores"].frame().replace({"positions": "as it happened", "trajectories": "with hindsight"})
    return [
        captioned(
            scores.round(3),
            "Scores against the truth. GOSPA and switches are better when lower; the others are best at 1.",
            source="Tracks",
            gospa_m="GOSPA (m)",
            switches="Switches",
            head_count_right="Head count right",
            hota="HOTA",
            idf1="IDF1",
            mota="MOTA",
        ),
        captioned(
            _with_moments(outages), "Outages.", radar="Radar", start_time="From", end_time="To", seconds="Length (s)"
        ),
        captioned(_findings(tables), "What the checks found.", level="Level", message="Finding"),
        radars,
    ]


def _with_moments(stretches: pd.DataFrame) -> pd.DataFrame:
    return stretches.assign(**{edge: stretches[edge].map(moment) for edge in ("start_time", "end_time")})
