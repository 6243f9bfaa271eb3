# The content of a file tells its format.
# RUN: rm -rf %t && mkdir %t && cd %t && python3 %s | FileCheck %s

import gzip
import subprocess
from pathlib import Path

from control_flow import negate_or_square

TEXT = """func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
  // Brackets in a comment or a string do not nest: BRACKETS
  %y = tosa.abs %x {note = "\\"BRACKETS"} : (tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}
""".replace("BRACKETS", "[" * 200)


def compile_file(content: bytes) -> None:
    Path("given").write_bytes(content)
    command = ["rvp-compile", "given", "--emit=mlir", "-o", "output"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    print(f"exit {done.returncode}:", " ".join(done.stderr.split()))


bytecode = subprocess.check_output(["rvp-opt", "--emit-bytecode"], input=TEXT.encode())

# CHECK-COUNT-4: exit 0
compile_file(negate_or_square())
compile_file(TEXT.encode())
compile_file(TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
compile_file(bytecode)

# CHECK-NEXT: exit 1: {{.*}} MLIR text in UTF-8: it starts with the bytes FFFE
compile_file(TEXT.encode("utf-16"))
# CHECK-NEXT: exit 1: {{.*}} given: the file is empty
compile_file(b"")
# CHECK-NEXT: exit 1: {{.*}} Git LFS pointer, not the model; run `git lfs pull`
compile_file(b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
# CHECK-NEXT: exit 1: {{.*}} Keras HDF5 file; convert it
compile_file(b"\x89HDF\r\n\x1a\n" + bytes(20))
# CHECK-NEXT: exit 1: {{.*}} zip archive
compile_file(b"PK\x03\x04" + bytes(20))
# CHECK-NEXT: exit 1: {{.*}} compressed archive; unpack it
compile_file(gzip.compress(negate_or_square()))
# CHECK-NEXT: exit 1: {{.*}} ONNX model is damaged or cut short
compile_file(b"\x08\x07\x12\x07pytorch")
# CHECK-NEXT: exit 1: {{.*}} C array of a TFLite model
compile_file(
    f"unsigned char model[] = {{{', '.join(f'0x{b:02X}' for b in negate_or_square())}}};".encode()
)
# CHECK-NEXT: exit 1: {{.*}} HTML page
compile_file(b"\n\n<!DOCTYPE html>\n<html></html>")
# CHECK-NEXT: exit 1: {{.*}} not a TFLite or ONNX model, {{.*}} bytes 0001020304050607
compile_file(bytes(range(40)))
# CHECK-NEXT: exit 1: {{.*}} given: {{.*}} damaged
compile_file(bytecode[:-9])
# CHECK-NEXT: exit 1: {{.*}} given:3:{{.*}} another version of TOSA than 1.0
compile_file(TEXT.replace("tosa.abs", "tosa.negate").encode())

# This operation's parser gives no message of its own.
# CHECK-NEXT: exit 1: {{.*}} given: the file is damaged
compile_file(b"%y = tosa.rescale %x {scale32 = true, 41}")

# The body that MLIR builds for this op is invalid, and has no location.
# CHECK-NEXT: exit 1: {{.*}} 'arith.extsi' op {{.*}} given: the file is damaged
compile_file(b"""func.func @main(%x: tensor<2x2xui8>, %y: tensor<2x2xi32>) {
  %z = linalg.matmul ins(%x, %x : tensor<2x2xui8>, tensor<2x2xui8>)
    outs(%y : tensor<2x2xi32>) -> tensor<2x2xi32>
  return
}""")

# CHECK-NEXT: exit 1: {{.*}} given: {{.*}} reader crashes or hangs on it
compile_file(b"#a = array<index: 1>")
# CHECK-NEXT: rvp-opt: error: <stdin>: {{.*}} reader crashes or hangs on it
done = subprocess.run(["rvp-opt"], input=b"#a = array<index: 1>", capture_output=True, check=False)
print(done.stderr.decode())

# CHECK-COUNT-3: exit 1: {{.*}} over the nesting limit of 100
compile_file(b"#a = " + b"[" * 100000)
compile_file(b"module {" * 100000)
compile_file(b"#a = affine_map<(d) -> (" + b"-" * 100000 + b"d)>")

# On the first of these changes MLIR 22's reader crashes, and on the second it
# never ends.
# CHECK-COUNT-2: exit 1: {{.*}} given: the file is damaged
CONSTANT = b"""func.func @main(%x: tensor<3xi16>) -> tensor<3xi16> {
  %c = "tosa.const"() <{values = dense<[77, 78, 79]> : tensor<3xi16>}> : () -> tensor<3xi16>
  return %c : tensor<3xi16>
}"""
bytecode = subprocess.check_output(["rvp-opt", "--emit-bytecode"], input=CONSTANT)
values = bytecode.index(b"M\0N\0O\0")
for position in (values - 1, values + 17):
    compile_file(bytecode[:position] + b"\x03" + bytecode[position + 1 :])
