import pytest

from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.corpus import read_corpus


def folder_of(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def names_in(path):
    return {speaker: [file.name for file in files] for speaker, files in read_corpus(path).items()}


def test_each_folder_is_a_speaker_whose_takes_are_in_counting_order(tmp_path):
    folder_of(tmp_path, "b/take10.WAV", "b/take2.wav", "a/monday/1.flac", "a/notes.txt")
    folder_of(tmp_path, ".trash/old.wav", "__MACOSX/b/._take2.wav")
    assert names_in(tmp_path) == {"a": ["1.flac"], "b": ["take2.wav", "take10.WAV"]}


def test_in_a_flat_folder_the_last_part_of_a_name_is_the_take(tmp_path):
    folder_of(tmp_path, "north-7-1.wav", "north-7_2.wav", "007 - 1.wav")
    expected = {"007": ["007 - 1.wav"], "north-7": ["north-7-1.wav", "north-7_2.wav"]}
    assert names_in(tmp_path) == expected


@pytest.mark.parametrize(
    "text",
    [
        "speaker,file\n007,a/2.wav\n007,a/1.wav\n",
        "\ufeffOur callers\r\n\r\nFile;Customer\r\na\\2.wav;007\r\n;\r\na\\1.wav;007\r\n",
    ],
)
def test_a_list_keeps_its_own_order_however_it_was_saved(tmp_path, text):
    (folder_of(tmp_path, "a/1.wav", "a/2.wav") / "list.csv").write_bytes(text.encode())
    assert names_in(tmp_path / "list.csv") == {"007": ["2.wav", "1.wav"]}


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["notes.txt"], "holds no recordings"),
        (["take.wav"], "take.wav names no speaker"),
        (["a/1.wav", "b-1.wav"], "b-1.wav is in no speaker's folder"),
    ],
)
def test_a_folder_that_does_not_say_who_spoke_is_refused(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        read_corpus(folder_of(tmp_path, *names))


@pytest.mark.parametrize(
    ("row", "cause"), [(",1.wav", "line 2: the speaker is missing"), ("a,2.wav", "line 2: .* file")]
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    (folder_of(tmp_path, "1.wav") / "list.csv").write_text(f"speaker,file\n{row}\n")
    with pytest.raises(InputError, match=cause):
        read_corpus(tmp_path / "list.csv")
