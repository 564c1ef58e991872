import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from stirwatch.cli import from_motion
from stirwatch.cli.from_motion import translation
from stirwatch.cli.main import main
from stirwatch.model.errors import ConfigError
from stirwatch.model.polygons import rasterise
from stirwatch.settings.loader import load_settings
from tests.support.needs import need

PLAIN = "camera_name Tür\nvideo_device /dev/video2\nwidth 1280\nheight 720\nthreshold 4608\n"
RELAY = '/usr/lib/python3/dist-packages/motioneye/scripts/relayevent.sh "/etc/motioneye/m.conf"'
MEYECTL = "/usr/bin/python3 /usr/lib/python3/dist-packages/motioneye/meyectl.py"


@pytest.fixture
def convert(tmp_path, capsys):
    """Writes Motion's files, and gives each camera's settings by its file's name."""

    def run(text, status=0, **others):
        for name, content in {"motion": text, **others}.items():
            data = content if isinstance(content, bytes) else content.encode()
            (tmp_path / f"{name}.conf").write_bytes(data)
        out = tmp_path / f"out{len(list(tmp_path.glob('out*')))}"
        assert main(["from-motion", str(tmp_path / "motion.conf"), "-o", str(out)]) == status
        run.printed, run.folder = " ".join("".join(capsys.readouterr()).split()), out
        return {} if status else {path.stem: load_settings(path) for path in out.iterdir()}

    return run


def write_mask(path, grey):
    pixels = np.full((48, 64), 255, np.uint8)
    pixels[:12, 32:] = grey
    Image.fromarray(pixels).save(path)
    return pixels < 255


def test_debians_own_file(convert):
    shipped = Path("/etc/motion/motion.conf")
    need(shipped.exists(), "Debian's motion")
    (ours,) = convert(shipped.read_text()).values()
    assert (ours.source.type, ours.source.size, ours.source.fps) == ("usb", "640x480", 15)
    assert ours.detection.min_size == pytest.approx(1500 / (640 * 480), rel=0.01)
    assert (ours.events.quiet_gap_s, ours.events.max_length_s, ours.recording.crf) == (60, 60, 28)
    assert ours.recording.pre_roll_s == 3  # Motion's is a fifth of a second
    assert (
        "despeckle_filter, minimum_motion_frames: Stirwatch does this by itself" in convert.printed
    )
    assert (convert.folder / "stirwatch.yaml").stat().st_mode & 0o777 == 0o600


def test_cameras_inherit_what_is_above_them_and_share_nothing(convert, tmp_path):
    (tmp_path / "conf.d").mkdir()
    (tmp_path / "conf.d/shed.conf").write_text("camera_name ../Shed: 1\nvideodevice /dev/video4")
    cameras = convert(
        "camera_name Yard\nframerate 10\npre_capture 50\ncamera /elsewhere/a.conf\nthread b.conf\n"
        "event_gap 7\ncamera_dir conf.d\ntarget_dir /late",
        a="netcam_url rtsp://old:login@cam/sub\nnetcam_high_url rtsp://cam/main\n"
        "netcam_userpass me:%23secret#\nnetcam_params decoder=h264, rtsp_transport = udp",
        b="netcam_url mjpeg://cam/video\nnetcam_userpass me:007%41\npre_capture 80",
    )
    first, second, shed = (cameras[name] for name in ("stirwatch", "yard", "shed-1"))
    assert (first.source.url, first.source.analysis_url) == ("rtsp://cam/main", "rtsp://cam/sub")
    assert (first.source.password, first.source.transport) == ("#secret#", "udp")
    assert (second.source.url, second.source.password) == ("http://cam/video", "007%41")
    assert [each.recording.pre_roll_s for each in (first, second, shed)] == [5, 8, 5]
    assert [each.events.quiet_gap_s for each in (first, second, shed)] == [60, 60, 7]
    assert (shed.camera, shed.source.path) == ("../Shed: 1", Path("/dev/video4"))
    own = [(s.camera, s.storage.dir, s.socket.path, s.web.port) for s in cameras.values()]
    assert all(len(set(column)) == 3 for column in zip(*own, strict=True))
    assert "secret" not in convert.printed


def test_on_an_installed_board_the_files_fit_the_service(convert, tmp_path, monkeypatch):
    for module in (translation, from_motion):
        monkeypatch.setattr(module, "INSTALLED_CONFIG", tmp_path / "stirwatch.yaml")
    cameras = convert("camera a.conf\ncamera b.conf", a=PLAIN, b=PLAIN + "target_dir /mnt/disk")
    assert cameras["stirwatch"].storage.dir == Path("/var/lib/stirwatch")
    assert cameras["tur"].storage.dir == Path("/mnt/disk/stirwatch-tur")
    assert cameras["tur"].socket.path == Path("/run/stirwatch-tur/events.sock")
    assert "install.sh --camera tur" in convert.printed
    assert "restart stirwatch stirwatch@tur" in convert.printed


def test_motioneye(convert, tmp_path):
    private = write_mask(tmp_path / "mask_1_privacy.pgm", 254)
    write_mask(tmp_path / "mask_1.pgm", 0)
    camera = f"""
        # @working_schedule 9:00-17:30|09:00-17:30|00:00-23:59|-|-|-|-
        # @working_schedule_type outside
        # @preserve_movies 7
        # @upload_enabled on
        # @upload_password hunter2
        mmalcam_name vc.ril.camera
        framerate 2
        minimum_motion_frames 20
        emulate_motion on
        mask_file /etc/motioneye/mask_1.pgm
        mask_privacy /etc/motioneye/mask_1_privacy.pgm
        on_event_start {RELAY} start %t; {MEYECTL} sendtelegram 'hunter2' '5' '%t'
    """
    files = {"camera-1": camera, "camera-2": PLAIN}
    (ours,) = convert("# @admin_password hunter2\ncamera camera-1.conf", **files).values()
    assert (ours.source.type, ours.source.fps, ours.events.confirm_s < 1) == ("picamera", 15, True)
    assert (ours.storage.max_age_s, ours.recording.continuous) == (7 * 86400, True)
    for areas in (ours.privacy, ours.detection.ignore):
        assert (rasterise(areas["mask-1"].points, 64, 48) == private).all()
    assert [(period.days, period.start, period.end) for period in ours.schedule] == [
        (("mon", "tue"), "00:00", "09:00"),
        (("mon", "tue"), "17:30", "24:00"),
        (("thu", "fri", "sat", "sun"), "00:00", "24:00"),
    ]
    assert not ours.hooks and "hunter2" not in convert.printed
    for said in (
        "sendtelegram is left out",
        "@upload_enabled: set",
        "camera-2.conf was not in use",
    ):
        assert said in convert.printed


@pytest.mark.parametrize(
    ("lines", "turned"),
    [
        ("flip_axis h\nrotate 90", (False, True, 90)),  # about the horizontal axis
        ("flip_axis v\nrotate 450", (True, False, 90)),
        ("flip_axis none\nrotate 45", (False, False, 0)),
        ("mmalcam_name vc.ril.camera\nmmalcam_params -rot 180 -hf", (False, True, 0)),
    ],
)
def test_the_picture_keeps_its_way_up(convert, lines, turned):
    source = convert(PLAIN + lines)["stirwatch"].source
    assert (source.hflip, source.vflip, source.rotate) == turned


def test_commands_run_as_they_did_or_are_listed(convert, tmp_path):
    (ours,) = convert(
        f"{PLAIN}camera_id 4\non_movie_end {RELAY} movie_end %t %f; "
        "echo '%f' %t 100%%; echo %$ %v\n"
        "on_event_end echo %Y\non_event_start echo %f\non_camera_lost reboot\nsnapshot_interval 5"
    ).values()
    (hook,) = ours.hooks.values()
    command = [*hook.command[:2], hook.command[2].format(file="/a b.mp4", camera="c", event=7)]
    assert hook.records == ("clip",)
    assert subprocess.check_output(command, text=True) == "/a b.mp4 4 100%\nc 7\n"
    for name in ("on_event_end", "on_event_start", "on_camera_lost", "snapshot_interval"):
        assert f"{name}: " in convert.printed


def test_a_camera_whose_privacy_mask_is_lost_cannot_start(convert):
    convert(PLAIN + "mask_privacy gone.pgm", status=1)
    assert "gone.pgm: No such file" in convert.printed
    with pytest.raises(ConfigError, match=r"privacy\.mask\.points"):
        load_settings(convert.folder / "stirwatch.yaml")


def test_one_bad_camera_does_not_stop_the_rest(convert):
    text = "camera gone.conf\ncamera a.conf\ncamera b.conf"
    convert(text, status=1, a="netcam_url ftp://me:hunter2@cam/a.jpg", b=PLAIN)
    assert "gone.conf: No such file" in convert.printed
    assert "source.url: must start with" in convert.printed and "hunter2" not in convert.printed
    assert load_settings(convert.folder / "tur.yaml").camera == "Tür"


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.replace("\n", " \r\n").encode("utf-8-sig"),
        PLAIN.replace(" ", "\t=\t").encode(),
        PLAIN.replace("Tür", '"Tür"').replace("width", "  WIDTH").encode(),
        PLAIN.replace("1280", "1280 # wide").encode() + "; Grüße\n".encode("latin-1"),
    ],
)
def test_a_file_as_people_save_and_type_it(convert, data):
    assert convert(data) == convert(PLAIN)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (PLAIN.encode("utf-16"), "save the file as UTF-8"),
        (PLAIN.encode("latin-1"), "camera_name is not UTF-8"),
        ("source: {type: usb}", "describes no camera"),
        ("#" * 1_000_001, "over the limit"),
        ("camera motion.conf\n" * 100, "over the limit"),
    ],
    ids=["UTF-16", "Latin-1", "ours", "size", "cameras"],
)
def test_a_bad_file_names_its_cause(convert, data, cause):
    convert(data, status=1)
    assert cause in convert.printed and not convert.folder.exists()


def test_nothing_is_overwritten(tmp_path, capsys):
    (tmp_path / "motion.conf").write_text(PLAIN)
    (tmp_path / "stirwatch.yaml").write_text("camera: mine")
    assert main(["from-motion", str(tmp_path), "--output", str(tmp_path)]) == 1
    assert "stirwatch.yaml exists" in capsys.readouterr().err
    assert (tmp_path / "stirwatch.yaml").read_text() == "camera: mine"
