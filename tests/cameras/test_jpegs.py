import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from stirwatch.camera.jpegs import split_jpegs


def jpeg(seed, **options):
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (16, 16), np.uint8)).save(
        file, "JPEG", **options
    )
    return file.getvalue()


PICTURES = [jpeg(0), jpeg(1, progressive=True), jpeg(2, exif=b"Exif\0\0" + jpeg(3))]
BETWEEN = st.sampled_from(
    [b"", b"\r\n--frame\r\nContent-Length: 0\r\n\r\n", b"\xff\xd9\xff", b"\xff\xd8\xff\xe0\0\2junk"]
)


@given(st.lists(st.tuples(BETWEEN, st.sampled_from(PICTURES)), max_size=5), st.integers(1, 900))
def test_pictures_are_found_whatever_lies_between_and_however_they_are_cut(parts, size):
    data = b"".join(between + picture for between, picture in parts)
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    assert list(split_jpegs(chunks)) == [picture for _, picture in parts]


@given(
    st.lists(
        st.sampled_from([b"\xff", b"\xd8", b"\xd9", b"\xda", b"\0", b"\xff\xd8\xff"]), max_size=40
    )
)
def test_any_bytes_give_only_what_begins_and_ends_like_a_picture(chunks):
    assert all(each[:2] == b"\xff\xd8" and each[-2:] == b"\xff\xd9" for each in split_jpegs(chunks))
