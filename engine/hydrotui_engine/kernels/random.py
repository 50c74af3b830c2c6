"""Random streams are named by keys, so that no result depends on the order in which threads run.

A stream is two 32-bit words (not every GPU has 64-bit integers), stepped by xoroshiro64** (Blackman and
Vigna). Each function that draws takes the stream by reference and advances it.
"""

import math

import taichi as ti

Stream = ti.types.struct(a=ti.u32, b=ti.u32)


@ti.func
def _avalanche(word):
    """Apply MurmurHash3's finaliser: each input bit flips half of the output bits."""
    x = ti.u32(word)
    x = (x ^ ti.bit_shr(x, 16)) * ti.u32(0x85EBCA6B)
    x = (x ^ ti.bit_shr(x, 13)) * ti.u32(0xC2B2AE35)
    return x ^ ti.bit_shr(x, 16)


@ti.func
def _rotate(x, bits: ti.template()):
    return (x << bits) | ti.bit_shr(x, 32 - bits)


@ti.func
def branch(a, b, label):
    """Return the stream named by two key words and an integer label. Any change gives an unrelated stream."""
    left = ti.u32(a) ^ _avalanche(ti.u32(b) + ti.u32(label) * ti.u32(0x9E3779B9))
    right = ti.u32(b) ^ _avalanche(left + ti.u32(0x7F4A7C15))
    return Stream(left ^ _avalanche(right), right | 1)


@ti.func
def word(stream: ti.template()):
    """Return 32 random bits."""
    result = _rotate(stream.a * ti.u32(0x9E3779BB), 5) * ti.u32(5)
    mixed = stream.a ^ stream.b
    stream.a = _rotate(stream.a, 26) ^ mixed ^ (mixed << 9)
    stream.b = _rotate(mixed, 13)
    return result


@ti.func
def uniform(stream: ti.template()):
    """Return a uniform number in (0, 1), never an end point, with 23 bits."""
    return (float(ti.i32(ti.bit_shr(word(stream), 9))) + 0.5) * 2.0**-23


@ti.func
def direction(stream: ti.template()):
    """Return an isotropic unit vector (Marsaglia 1972), with no trigonometry."""
    s, u, v = 1.0, 0.0, 0.0
    while s >= 1.0:
        u = 2.0 * uniform(stream) - 1.0
        v = 2.0 * uniform(stream) - 1.0
        s = u * u + v * v
    scale = 2.0 * ti.sqrt(1.0 - s)
    return u * scale, v * scale, 1.0 - 2.0 * s


@ti.func
def angle(stream: ti.template()):
    """Return a uniform angle in (0, 2 pi)."""
    return 2.0 * math.pi * uniform(stream)
