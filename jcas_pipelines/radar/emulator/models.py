"""The firmware generations that the emulator plays, and a profile for each."""

from dataclasses import dataclass

LIGHT_MPS = 299_792_458.0

_CLASSIC = """
dfeDataOutputMode channelCfg adcCfg adcbufCfg profileCfg chirpCfg frameCfg advFrameCfg subFrameCfg lowPower flushCfg
compRangeBiasAndRxChanPhase measureRangeBiasAndRxChanPhase bpmCfg
"""
_DEMO = f"""{_CLASSIC} guiMonitor cfarCfg multiObjBeamForming calibDcRangeSig clutterRemoval CQRxSatMonitor
CQSigImgMonitor analogMonitor
"""
_SDK2 = f"{_DEMO} peakGrouping extendedMaxVelocity lvdsStreamCfg nearFieldCfg"
_SDK3 = f"{_DEMO} extendedMaxVelocity lvdsStreamCfg aoaFovCfg cfarFovCfg"
_TRACKER = """
staticBoundaryBox boundaryBox sensorPosition gatingParam stateParam allocationParam maxAcceleration trackingCfg
presenceBoundaryBox
"""
_PEOPLE = f"""{_CLASSIC} {_TRACKER} dynamicRACfarCfg staticRACfarCfg dynamicRangeAngleCfg dynamic2DAngleCfg
staticRangeAngleCfg dopplerCfarCfg fineMotionCfg antGeometry0 antGeometry1 antPhaseRot fovCfg
"""
_LOW_POWER = f"""{_TRACKER} channelCfg chirpComnCfg chirpTimingCfg frameCfg antGeometryCfg guiMonitor sigProcChainCfg
cfarCfg aoaFovCfg rangeSelCfg clutterRemoval compRangeBiasAndRxChanPhase adcDataSource adcLogging lowPowerCfg
factoryCalibCfg microDopplerCfg classifierCfg mpdBoundaryBox majorStateCfg minorStateCfg clusterCfg baudRate
"""

_XWRL68XX = """
channelCfg chirpComnCfg chirpTimingCfg adcDataDitherCfg frameCfg gpAdcMeasConfig guiMonitor cfarProcCfg cfarFovCfg
aoaProcCfg aoaFovCfg clutterRemoval factoryCalibCfg runtimeCalibCfg antGeometryBoard antGeometryTX antGeometryRx
antGeometryDist compRangeBiasAndRxChanPhase adcDataSource adcLogging lowPowerCfg apllFreqShiftEn
"""

_CHIRPS = """\
sensorStop
flushCfg
dfeDataOutputMode 1
channelCfg 15 {tx_mask} 0
adcCfg 2 1
adcbufCfg {subframe}0 1 1 1
profileCfg 0 {ghz} {idle_us:.2f} 3 {ramp_us:g} 0 0 166 1 256 12500 0 0 30
{chirps}
frameCfg 0 {last_chirp} 32 0 {period_ms:g} 1 0
lowPower 0 0
"""
_RAMP_US = 24.0
_MIN_IDLE_US = 7.0


@dataclass(frozen=True)
class Model:
    """One firmware: how it names itself, the commands it knows and how it writes frames."""

    platform: str
    sdk: tuple[int, int, int, int]
    layout: str
    commands: str
    cfar_arguments: tuple[int, ...]  # of the line that holds the threshold, in each build
    threshold_at: int  # which of them it is, from 1
    threshold_per_db: float | None  # with the profile below; None where the threshold is a power ratio
    detection: str  # the profile's lines after the chirps, with {threshold}
    ghz: int = 60
    tx_count: int = 3
    cfar: str = "cfarCfg"  # the command that holds the detection threshold
    direction_at: int | None = None  # which of its arguments says range or Doppler
    data_baud: int | None = 921_600  # None where commands and frames share one port

    @property
    def shared_uart(self) -> bool:
        """Whether one port carries commands and frames."""
        return self.data_baud is None

    @property
    def l_sdk(self) -> bool:
        """Whether it is built on the SDK for low-power devices."""
        return self.sdk[0] >= 5

    @property
    def loads_once(self) -> bool:
        """People-tracking firmware never frees what a profile allocates."""
        return self.layout == "people-tracking"

    def profile(self, period: float, doppler_limit: float, threshold_db: float) -> str:
        """A profile for this firmware with the given frame period (s), Doppler limit (m/s) and CFAR threshold."""
        chirp_us = 1e6 * LIGHT_MPS / (self.ghz * 1e9) / (4 * doppler_limit * self.tx_count)
        value = threshold_db * self.threshold_per_db if self.threshold_per_db else 10 ** (threshold_db / 10)
        template = self.detection if self.l_sdk else f"{_CHIRPS}{self.detection}\nsensorStart"
        lines = template.format(
            ghz=self.ghz,
            tx_mask=2**self.tx_count - 1,
            subframe="" if self.cfar_arguments == (7,) else "-1 ",
            idle_us=max(_MIN_IDLE_US, chirp_us - _RAMP_US),
            ramp_us=_RAMP_US,
            chirps="\n".join(f"chirpCfg {tx} {tx} 0 0 0 0 0 {1 << tx}" for tx in range(self.tx_count)),
            last_chirp=self.tx_count - 1,
            burst_us=round(chirp_us * self.tx_count),
            period_ms=1000 * period,
            threshold=f"{round(value, 2):g}" if self.threshold_per_db in (None, 1) else round(value),
        )
        return f"% For the emulated {self.platform}; not tuned for a real board.\n{lines}\n"


_SDK3_DETECTION = """\
guiMonitor -1 1 0 0 0 0 0
cfarCfg -1 0 2 8 4 3 0 {threshold} 1
cfarCfg -1 1 0 4 2 3 1 {threshold} 1
clutterRemoval -1 0"""

MODELS = {
    "sdk3": Model(
        "xWR68xx", (3, 6, 0, 0), "sdk3", f"{_SDK3} calibData configDataPort", (9,), 8, 1, _SDK3_DETECTION,
        direction_at=2,
    ),
    "sdk3.1": Model(
        "xWR18xx", (3, 1, 1, 2), "sdk3", _SDK3, (9,), 8, 512 / 6 * 12 / 16, _SDK3_DETECTION, ghz=77, direction_at=2
    ),
    "sdk2-16xx": Model(
        "xWR16xx", (2, 1, 0, 4), "sdk2-16xx", _SDK2, (8,), 8, 256 * 8 / 6,
        "guiMonitor -1 1 0 0 0 0 0\ncfarCfg -1 0 0 8 4 4 0 {threshold}\ncfarCfg -1 1 0 4 2 3 0 {threshold}",
        ghz=77, tx_count=2, direction_at=2,
    ),
    "sdk1-14xx": Model(
        "xWR14xx", (1, 2, 0, 5), "sdk1-14xx", f"{_DEMO} peakGrouping", (7,), 7, 512 / 6,
        "guiMonitor 1 0 0 0 0 0\ncfarCfg 0 2 8 4 3 0 {threshold}",
        ghz=77,
    ),
    "people-tracking": Model(
        "xWR68xx", (3, 5, 0, 4), "people-tracking", _PEOPLE, (14,), 10, None,
        "dynamicRACfarCfg -1 4 4 2 2 8 12 4 12 {threshold} 8.00 0.40 1 1\n"
        "staticRACfarCfg -1 6 2 2 2 8 8 6 4 {threshold} 15.00 0.30 0 0",
        cfar="dynamicRACfarCfg",
    ),
    "l-sdk": Model(
        "XWRL6432", (5, 5, 0, 2), "l-sdk", _LOW_POWER, (12, 19, 23), 6, 1,
        "sensorStop 0\nchannelCfg 7 3 0\nchirpComnCfg 10 0 0 128 4 28 0\nchirpTimingCfg 6 32 0 100 {ghz}\n"
        "frameCfg 2 0 {burst_us} 32 {period_ms:g} 0\nguiMonitor 2 0 0 0 0 0 0 0 0 0 0\n"
        "cfarCfg 2 8 4 3 0 {threshold} 0 0.5 0 1 1 1\nlowPowerCfg 1\nbaudRate 1250000\nsensorStart 0 0 0 0",
        tx_count=2, data_baud=None,
    ),
    "xwrl6844": Model(
        "XWRL6844", (6, 1, 0, 1), "sdk3", _XWRL68XX, (8,), 7, 1,
        "sensorStop 0\nchannelCfg 153 255 0\nchirpComnCfg 8 0 0 256 1 13.1 3\nchirpTimingCfg 6 63 0 160 {ghz}\n"
        "frameCfg 4 0 {burst_us} 16 {period_ms:g} 0\nguiMonitor 1 0 0 0 0 0\n"
        "cfarProcCfg 0 2 8 4 3 0 {threshold} 0\ncfarProcCfg 1 2 4 2 2 1 {threshold} 0\nsensorStart 0 0 0 0",
        tx_count=4, cfar="cfarProcCfg", direction_at=1, data_baud=1_250_000,
    ),
}  # fmt: skip
