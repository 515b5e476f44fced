"""Shows a window, and commits all of it again as fast as the compositor reads."""
import os
import socket
import struct

WIDTH, HEIGHT = 1280, 800
SIZE = WIDTH * HEIGHT * 4
(DISPLAY, REGISTRY, COMPOSITOR, SHM, SHELL, POOL,
 BLACK, WHITE, SURFACE, XDG_SURFACE, TOPLEVEL) = range(1, 12)


def message(target, opcode, *words, raw=b""):
    body = struct.pack(f"{len(words)}I", *words) + raw
    return struct.pack("II", target, (8 + len(body)) << 16 | opcode) + body


def events():
    while True:
        target, head = struct.unpack("II", incoming.read(8))
        yield target, incoming.read((head >> 16) - 8)


wire = socket.socket(socket.AF_UNIX)
wire.connect(os.path.join(os.environ["XDG_RUNTIME_DIR"],
                          os.environ["WAYLAND_DISPLAY"]))
incoming = wire.makefile("rb")
wire.sendall(message(DISPLAY, 1, REGISTRY))
wanted = [b"wl_compositor", b"wl_shm", b"xdg_wm_base"]
offers = {}
for _, body in events():
    offers[body[8:-4].rstrip(b"\0")] = body[:-4]
    if offers.keys() >= set(wanted):
        break
for new, name in enumerate(wanted, COMPOSITOR):
    wire.sendall(message(REGISTRY, 0, raw=offers[name] + struct.pack("II", 1, new)))

pixels = os.memfd_create("pixels")
os.write(pixels, bytes(SIZE) + b"\xff" * SIZE)
socket.send_fds(wire, [message(SHM, 0, POOL, 2 * SIZE)], [pixels])
wire.sendall(message(POOL, 0, BLACK, 0, WIDTH, HEIGHT, WIDTH * 4, 1)
             + message(POOL, 0, WHITE, SIZE, WIDTH, HEIGHT, WIDTH * 4, 1)
             + message(COMPOSITOR, 0, SURFACE)
             + message(SHELL, 2, XDG_SURFACE, SURFACE)
             + message(XDG_SURFACE, 1, TOPLEVEL)
             + message(SURFACE, 6))
serial = next(body for target, body in events() if target == XDG_SURFACE)
wire.sendall(message(XDG_SURFACE, 4, raw=serial))

flood = b"".join(message(SURFACE, 1, buffer, 0, 0)
                 + message(SURFACE, 2, 0, 0, WIDTH, HEIGHT)
                 + message(SURFACE, 6) for buffer in [BLACK, WHITE] * 50)
while True:
    wire.sendall(flood)
    wire.recv(1 << 16)
