"""Containers, codecs and tags, against FFmpeg's plain decoding or the samples that were written."""

import errno
import io
import struct
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import soxr

import instrumentfs as ifs
from instrumentfs.audio.decode import decode
from instrumentfs.audio.streams import CUT_OFF, open_stream
from instrumentfs.errors import AudioError
from signals import RATE, note, write

SOUND = note(seconds=1.5) + np.random.default_rng(0).normal(0, 0.01, 3 * RATE // 2).astype("f4")
ID3V1 = b"TAG" + b"title".ljust(125, b"\0")
APPLE_DOUBLE = (b"\0\5\x16\7\0\2\0\0" + b"Mac OS X".ljust(16)).ljust(4096, b"\0")


def encode(kind, codec, samples=SOUND, rate=RATE, layout="mono", video_seconds=0, **options):
    file = io.BytesIO()
    with av.open(file, "w", kind, options) as container:
        container.metadata["title"] = "cafe"
        video = container.add_stream("mpeg4", 5, width=32, height=32) if video_seconds else None
        if codec:
            track = container.add_stream(codec, rate, layout=layout)
            track.codec_context.bit_rate = 128_000
            frame = av.AudioFrame.from_ndarray(samples[None].astype("f4"), "flt", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            container.mux([*track.encode(frame), *track.encode()])
        if video:
            for _ in range(5 * video_seconds):
                picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
                container.mux(video.encode(picture))
            container.mux(video.encode())
    return file.getvalue()


def sndfile(kind, subtype=None, samples=SOUND, rate=RATE, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=kind, **options)
    return file.getvalue()


def plain_decoding(content):
    with av.open(io.BytesIO(content.replace(b"caf\xe9", b"cafe"))) as container:
        to_float = av.AudioResampler("flt")
        frames = [each for frame in container.decode(audio=0) for each in to_float.resample(frame)]
    channels = frames[0].layout.nb_channels
    return np.concatenate([f.to_ndarray().reshape(-1, channels).mean(axis=1) for f in frames])


@pytest.fixture
def read(tmp_path, capfd):
    def read(content, name="sound.wav", **options):
        (tmp_path / name).write_bytes(content)
        capfd.readouterr()
        try:
            return decode(tmp_path / name, **options)
        finally:
            assert capfd.readouterr() == ("", "")

    return read


def found_in(folder):
    return [Path(path).name for path in ifs.scan(folder)["path"]]


def assert_intact(recording, expected):
    assert recording.warnings == []
    np.testing.assert_allclose(recording.samples, expected, atol=1e-4)


KINDS = {
    "m4b": lambda: encode("ipod", "aac", movflags="frag_keyframe+empty_moov"),
    "m4a": lambda: encode("ipod", "alac").replace(b"cafe", b"caf\xe9"),
    "3gp": lambda: encode("3gp", "aac", layout="7.1"),
    "mka": lambda: encode("matroska", "flac"),
    "webm": lambda: encode("webm", "libopus", rate=48_000),
    "oga": lambda: encode("ogg", "flac"),
    "aac": lambda: encode("adts", "aac"),
    "ac3": lambda: encode("ac3", "ac3", layout="stereo"),
    "tta": lambda: encode("tta", "tta"),
    "wv": lambda: encode("wv", "wavpack"),
    "wma": lambda: encode("asf", "wmav2"),
    "voc": lambda: encode("voc", "pcm_s16le"),
    "mp3": lambda: sndfile("MP3"),
    "wav": lambda: encode("wav", "libmp3lame"),
    "wave": lambda: encode("wav", "adpcm_yamaha"),
    "mp4": lambda: encode("mp4", "aac", video_seconds=5),
    "mkv": lambda: encode("matroska", "aac", video_seconds=5),
    "avi": lambda: encode("avi", "libmp3lame", video_seconds=5),
}


@pytest.mark.parametrize("suffix", KINDS)
def test_each_kind_is_found_and_read_under_any_name(suffix, read, tmp_path):
    content = KINDS[suffix]()
    (tmp_path / f"._a.{suffix}").write_bytes(APPLE_DOUBLE)
    assert_intact(read(content, f"a.{suffix}"), plain_decoding(content))
    assert found_in(tmp_path) == [f"a.{suffix}"]
    assert_intact(read(content, "x.raw"), plain_decoding(content))


@pytest.mark.parametrize(
    "suffix",
    ["m4b", "mka", "webm", "oga", "tta", "wv", "wma", "wav", "avi", "mkv", "mp3", "voc", "wave"],
)
@pytest.mark.parametrize("percent", [77, 85, 90])
def test_a_cut_in_each_kind_warns_once(suffix, percent, read):
    content = KINDS[suffix]()
    assert read(content[: len(content) * percent // 100]).warnings == [CUT_OFF]


def test_a_cut_is_noticed_behind_metadata_that_fills_libsndfiles_log(read):
    plain, chunks = sndfile("WAV"), (b"note" + struct.pack("<I", 2) + b"xx") * 900
    size = struct.pack("<I", len(plain) - 8 + len(chunks))
    content = b"RIFF" + size + plain[8:36] + chunks + plain[36:]
    assert_intact(read(content), SOUND)
    assert read(content[:-1000]).warnings == [CUT_OFF]


def test_ffmpegs_log_is_left_as_it_was(read):
    read(KINDS["mka"]()[:-9000])
    assert (av.logging.get_level(), av.logging.get_skip_repeated()) == (None, True)


@pytest.mark.parametrize("suffix", ["m4a", "mka", "oga", "aac", "ac3", "tta", "wv", "wma"])
def test_a_hole_in_each_kind_warns_once(suffix, read):
    content = bytearray(KINDS[suffix]())
    tenth = len(content) // 10
    content[8 * tenth : 9 * tenth] = bytes(tenth)
    assert read(content).warnings == [CUT_OFF]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
@pytest.mark.parametrize("name", ["pipe:0", "a%d.png", "x.raw", "x.gsm", "\udce9.mp3"])
@pytest.mark.parametrize("kind", ["WAV", "MP3"])
def test_the_name_plays_no_part(name, kind, read, tmp_path, monkeypatch):
    expected = read(sndfile(kind), name).samples
    monkeypatch.chdir(tmp_path)
    assert_intact(decode(name), plain_decoding(sndfile(kind)))
    assert len(expected) == len(SOUND)
    with pytest.raises(AudioError, match="not audio"):
        read(b"only words " * 500, name)


@pytest.mark.parametrize("kind", ["PAF", "HTK", "MAT5", "SD2"])
def test_formats_that_only_libsndfile_reads(kind, tmp_path):
    path = write(tmp_path / f"a.{kind.lower()}", SOUND, format=kind, subtype="PCM_16")
    assert_intact(decode(path), SOUND)


def id3v2(body=b"COMM\0\0\0\5\0\0\0eng\0"):
    return b"ID3\3\0\0" + bytes(len(body) >> shift & 127 for shift in (21, 14, 7, 0)) + body


def ape_tag():
    picture = np.random.default_rng(1).bytes(30_000)
    item = struct.pack("<II", len(picture), 2) + b"Cover Art (Front)\0" + picture
    return item + struct.pack("<8sIIII8x", b"APETAGEX", 2000, len(item) + 32, 1, 0)


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "MP3", "OGG"])
@pytest.mark.parametrize(
    ("before", "after"),
    [(id3v2(), b""), (id3v2() + bytes(99), ID3V1), (b"", ape_tag() + ID3V1), (b"", id3v2())],
    ids=["id3v2", "padding and id3v1", "ape", "id3v2 at the end"],
)
def test_tags_are_neither_sound_nor_damage(kind, before, after, read):
    content = sndfile(kind)
    assert_intact(read(before + content + after), soundfile.read(io.BytesIO(content))[0])


@pytest.mark.parametrize(
    ("riff", "data"),
    [(0, 0), (36, 0), (2**32 - 1, 2**32 - 1), (2**31 - 1, 2**31 - 1), (4036, 4000), (8, None)],
)
def test_wrong_sizes_in_a_wav(riff, data, read):
    content = bytearray(sndfile("WAV"))
    struct.pack_into("<I", content, 4, riff)
    if data is not None:
        struct.pack_into("<I", content, 40, data)
    assert_intact(read(content), SOUND)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("endian", ["LITTLE", "BIG"])
def test_a_recording_that_broke_off_within_a_frame(subtype, endian, read):
    content = bytearray(sndfile("WAV", subtype, np.c_[SOUND, SOUND], endian=endian))
    expected = soundfile.read(io.BytesIO(content))[0][:-1, 0]
    struct.pack_into("I", content, content.index(b"data") + 4, 0)
    assert_intact(read(content[:-1]), expected)


def test_a_long_chunk_after_the_samples_is_not_sound(read):
    assert_intact(read(sndfile("WAV") + b"smpl" + struct.pack("<I", 5000) + b"x" * 5000), SOUND)


def test_a_guessed_length_neither_cuts_nor_refuses_an_mp3(read):
    quiet_start = np.pad(SOUND, (RATE, 0))
    content = sndfile("MP3", samples=quiet_start, bitrate_mode="VARIABLE", compression_level=0)
    content = content.replace(b"Xing", bytes(4))
    assert_intact(read(content, max_seconds=2.7), plain_decoding(content))
    with pytest.raises(AudioError, match="too long"):
        read(content, max_seconds=2)


@pytest.mark.parametrize("suffix", ["mp3", "m4a", "webm", "mp4"])
def test_a_stated_length_is_refused_on_opening(suffix, tmp_path):
    (tmp_path / "a").write_bytes(KINDS[suffix]())
    with pytest.raises(AudioError, match="too long"), open_stream(tmp_path / "a", 1):
        pass


@pytest.mark.parametrize("codec", ["VORBIS", "OPUS"])
@pytest.mark.parametrize("levels", [(0.6, 0.6), (0.1, 0.6)])
def test_chained_ogg_of_one_codec(codec, levels, read):
    links = [sndfile("OGG", codec, rate=48_000, compression_level=level) for level in levels]
    recording = read(b"".join([*links, links[1]]))
    assert recording.warnings == []
    assert len(recording.samples) == pytest.approx(3 * len(SOUND), rel=0.03)
    assert recording.samples.std() == pytest.approx(SOUND.std(), rel=0.03)


def test_chained_ogg_whose_links_differ(read):
    tone = note(seconds=0.5)
    halved = soxr.resample(tone, 2, 1)
    links = [
        sndfile("OGG", samples=tone),
        sndfile("OGG", samples=np.c_[halved, halved], rate=RATE // 2),
        sndfile("OGG", "OPUS", soxr.resample(tone, RATE, 48_000), 48_000),
        encode("ogg", "flac", tone),
    ]
    recording = read(b"".join(links))
    assert (recording.rate, recording.warnings) == (RATE, [])
    assert np.corrcoef(recording.samples, np.tile(tone, 4))[0, 1] > 0.999


@pytest.mark.parametrize("tag", [0x674F, 0x6750, 0x6751, 0x676F, 0x6770, 0x6771])
def test_vorbis_inside_wav(tag, read):
    def wrapped(data):
        fmt = struct.pack("<4sIHHIIHH", b"fmt ", 16, tag, 1, RATE, 16_000, 1, 16)
        body = b"WAVE" + fmt + b"data" + struct.pack("<I", len(data)) + data
        return b"RIFF" + struct.pack("<I", len(body)) + body

    ogg = sndfile("OGG")
    assert_intact(read(wrapped(ogg)), soundfile.read(io.BytesIO(ogg))[0])
    with pytest.raises(AudioError, match="Vorbis inside WAV"):
        read(wrapped(ogg[ogg.rindex(b"OggS") :]))


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile other.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.mp3\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(script, read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "other.mp3", SOUND)
    with pytest.raises(AudioError, match="not audio"):
        read(script.encode(), "list.mp3")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: encode("mp4", None, video_seconds=1), "holds no audio"),
        (lambda: encode("mp4", "aac")[:5000], "cut off"),
        (lambda: encode("matroska", "aac").replace(b"A_AAC", b"A_XYZ"), "codec"),
        (lambda: sndfile("WAV").replace(b"\x10\0\0\0\1\0", b"\x10\0\0\0\x34\x12", 1), "codec"),
        (lambda: b"\xff\xfb" + bytes(40), "not audio"),
    ],
)
def test_a_fault_in_the_content_has_its_reason_and_no_outside_cause(make, reason, read):
    with pytest.raises(AudioError, match=reason) as caught:
        read(make())
    assert not isinstance(caught.value.__cause__, OSError)


@pytest.mark.parametrize("failure", [OSError(errno.EIO, "Input/output error"), MemoryError()])
def test_a_failure_from_outside_has_an_os_error_as_its_cause(failure, read, monkeypatch):
    class Failing(io.FileIO):
        def read(self, count):
            if count > 1000:  # so that it happens under the decoder
                raise failure
            return super().read(count)

    content = sndfile("MP3")
    real_open = Path.open
    monkeypatch.setattr(
        "pathlib.Path.open",
        lambda path, mode="r", **options: (
            Failing(path) if mode == "rb" else real_open(path, mode, **options)
        ),
    )
    with pytest.raises(AudioError, match=r"Input/output|memory") as caught:
        read(content)
    assert isinstance(caught.value.__cause__, OSError)


def test_a_plain_wav_does_not_import_ffmpeg(tmp_path):
    code = "import sys, instrumentfs.audio.decode as d; d.decode(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, write(tmp_path / "a.wav", SOUND)]
    assert "av" not in subprocess.check_output(command, text=True).split()


def test_the_reference_folder_of_faults(shared):
    folder = shared / "faults/audio"
    names = found_in(folder)
    assert len(names) == len(list(folder.glob("[!.]*")))
    clean = decode(folder / "clean.wav").samples
    for name in names:
        recording = decode(folder / name)
        if name == "old-tag.flac":  # older FFmpeg drops the frame before the tag
            assert_intact(recording, clean)
        else:
            assert_intact(recording, plain_decoding((folder / name).read_bytes()))


@pytest.mark.parametrize("codec", ["adpcm_ima_wav", "adpcm_ms", "libmp3lame"])
def test_a_compressed_wav_that_outruns_its_header_is_read_whole(codec, read):
    whole = encode("wav", codec)
    content = bytearray(whole)
    struct.pack_into("<I", content, content.index(b"data") + 4, 8_192)
    assert_intact(read(content), plain_decoding(whole))


def test_a_whole_files_size_may_count_its_own_first_bytes(read):
    plain, chunks = sndfile("WAV"), (b"note" + struct.pack("<I", 2) + b"xx") * 900
    size = struct.pack("<I", len(plain) + len(chunks))
    assert_intact(read(b"RIFF" + size + plain[8:36] + chunks + plain[36:]), SOUND)
