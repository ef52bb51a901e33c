"""What the tests of failed checks share."""

from anydevice import lang as al


@al.kernel
def put(out: al.Array[al.i32], at: al.i32):
    out[at] = 1


def raises(call):
    try:
        call()
    except IndexError:
        return True
    return False


def ints(dev, count):
    return [dev.alloc(4, "int32") for _ in range(count)]
