from mdplp.kernels import Kernel


def lean(f):
    return Kernel(f, nogil=True, _nrt=False)


def allocating(f):
    return Kernel(f, _nrt=True)
