"""The process that runs the model: `child.py PARAMETERS WEIGHTS SIDE`.

It reads square pictures of limited-range RGB from stdin until that closes. For each it writes a
length and then the output layer's floats. It imports only ncnn, so as to start quickly.
"""

import os
import sys

_BLACK, _RANGE = 16.0, 219.0


def serve(parameters: str, weights: str, side: int) -> None:
    os.nice(5)  # detection and recording come first
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever the library prints must not be taken for an answer
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = 1
    # The same arithmetic on every board, so that the measured accuracy holds there.
    net.opt.use_fp16_arithmetic = net.opt.use_fp16_storage = net.opt.use_fp16_packed = False
    if net.load_param(parameters) or net.load_model(weights):
        sys.exit("the object model could not be loaded")
    while len(pixels := sys.stdin.buffer.read(3 * side * side)) == 3 * side * side:
        picture = ncnn.Mat.from_pixels(pixels, ncnn.Mat.PixelType.PIXEL_RGB2BGR, side, side)
        picture.substract_mean_normalize([_BLACK] * 3, [1 / _RANGE] * 3)
        with net.create_extractor() as extractor:
            extractor.input("input.1", picture)
            failure, output = extractor.extract("758")
        if failure:
            sys.exit("the object model gave no answer")
        floats = memoryview(output).tobytes()
        answers.write(len(floats).to_bytes(4, "little") + floats)
        answers.flush()


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2], int(sys.argv[3]))
