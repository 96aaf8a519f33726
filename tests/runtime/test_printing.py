import numpy as np

from tests.kernels.network import Network


def test_print_shows_a_tensor_and_passes_it_on(capsys):
    network = Network()
    x = network.input(2, 2)
    network.feed[x] = np.float32([[1, 2], [3, 4]])
    network.op("print", {"In": x}, message="step", summarize=3)
    np.testing.assert_array_equal(network.run()[0], network.feed[x])
    assert capsys.readouterr().out == "step float32 [2, 2] [1. 2. 3.]\n"


def test_a_print_of_gradients_is_silent_going_forward(capsys):
    network = Network()
    network.op("print", {"In": network.input(2)}, print_phase="BACKWARD")
    network.run()
    assert capsys.readouterr().out == ""


def test_a_message_cannot_steer_the_terminal(capsys):
    network = Network()
    network.op("print", {"In": network.input(1)}, message="\x1b[2J\n\x9b", summarize=0)
    network.run()
    assert capsys.readouterr().out == "\\x1b[2J\\n\\x9b float32 [1] []\n"
