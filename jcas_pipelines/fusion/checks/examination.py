"""Every check, once, on one sample."""

from typing import NamedTuple

import numpy as np

from jcas_pipelines.fusion.checks.agreement import Agreement, check_agreement
from jcas_pipelines.fusion.checks.delivery import check_delivery
from jcas_pipelines.fusion.checks.doppler import check_doppler
from jcas_pipelines.fusion.checks.findings import Finding, Level
from jcas_pipelines.fusion.checks.geometry import check_axes, check_site, check_units, check_view
from jcas_pipelines.fusion.checks.sample import Sample
from jcas_pipelines.fusion.checks.view import View
from jcas_pipelines.fusion.checks.walkers import find_walkers
from jcas_pipelines.radar.site import Site


class Examination(NamedTuple):
    """The findings, and what they rest on."""

    findings: list[Finding]
    sample: Sample
    views: list[View]
    agreement: Agreement


def examine(site: Site, sample: Sample, poses: bool = True) -> Examination:
    """Check the points' units and axes, and if those are right, all else. Without ``poses``, only the former."""
    findings = check_site(site)
    for radar, points in zip(site.radars, sample.scattered, strict=True):
        findings.append(check_units(radar, points))
        if findings[-1].level == Level.OK:
            findings.append(check_axes(radar, points))
    views = [View(radar, find_walkers(points, radar)) for radar, points in zip(site.radars, sample.moving, strict=True)]
    if not poses or any(finding.level >= Level.MENDED for finding in findings):
        return Examination(findings, sample, views, Agreement([], {}, False))

    seconds = [sample.seconds[sample.seconds["radar"] == index] for index in range(len(views))]
    span = sample.seconds["first"].min(), sample.seconds["last"].max()
    for view, own, points in zip(views, seconds, sample.moving, strict=True):
        findings += check_delivery(view, [other for other in views if other is not view], own, span)
        findings += [check_doppler(view.radar, points, view.walkers), check_view(view, site)]
    agreement = check_agreement(site, views, np.array([(own["first"].min(), own["last"].max()) for own in seconds]))
    return Examination(findings + agreement.findings, sample, views, agreement)
