import pytest
import torch


@pytest.fixture(params=["cpu", *(["cuda"] if torch.cuda.is_available() else [])])
def device(request):
    """Each device at hand.

    The default device is `meta` meanwhile, so a tensor that is made without regard to the device
    of the inputs holds no numbers, and makes the test fail even where there is no GPU.
    """
    with torch.device("meta"):
        yield torch.device(request.param)
