# RUN: python3 %s | FileCheck %s

from models import Model, joined, pack, schema, unpack

import rvp


def single(op: str) -> bytes:
    m = Model()
    x = m.plain(1)
    return m.finish([x], [m.op(op, [x], m.plain(1))])


def signed(*keys: str) -> bytes:
    tables = unpack(joined(single("NEG"), single("SQUARE")))
    tables.signatureDefs = [schema.SignatureDefT() for _ in keys]
    for index, (signature, key) in enumerate(zip(tables.signatureDefs, keys, strict=True)):
        signature.signatureKey, signature.subgraphIndex = key, index
        signature.inputs, signature.outputs = [schema.TensorMapT()], [schema.TensorMapT()]
        signature.inputs[0].name = f"{key}_in"
        signature.outputs[0].name, signature.outputs[0].tensorIndex = f"{key}_out", 1
    return pack(tables)


def show(model: bytes, *flags: str) -> None:
    try:
        program = rvp.compile(model, flags=flags)
        [x], [y] = program.inputs, program.outputs
        print(x.name, y.name, program.run(x.quantize([3.0])).outputs[0])
    except rvp.Error as error:
        print(error)


# CHECK: serving_default_in serving_default_out [9.]
show(signed("calibrate", "serving_default"))
# CHECK-NEXT: calibrate_in calibrate_out [-3.]
show(signed("calibrate", "serving_default"), "--entry=calibrate")
# CHECK-NEXT: {{.*}}encode{{.*}}decode
show(signed("encode", "decode"))
# CHECK-NEXT: {{.*}}'other'{{.*}}encode{{.*}}decode
show(signed("encode", "decode"), "--entry=other")
