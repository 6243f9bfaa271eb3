//===- RamUse.cpp - The bytes that whole buffers take ---------------------===//

#include "rvp/Analysis/RamUse.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Dialect/RVP/Annotations.h"

#include <numeric>

using namespace mlir;
using namespace rvp;

bool rvp::isExternal(Value buffer) {
  PortAttr port = getPort(buffer);
  if (!port)
    return false;
  auto target = getAnnotation<TargetAttr>(
      buffer.getParentRegion()->getParentOfType<ModuleOp>());
  if (!target || port.getRole() == Role::State)
    return target && target.getExternalState();
  return port.getRole() == Role::Input ? target.getExternalInputs()
                                       : target.getExternalOutputs();
}

int64_t rvp::getArenaBytes(Value buffer) {
  if (isExternal(buffer))
    return 0;
  auto type = cast<ShapedType>(buffer.getType());
  unsigned xlen =
      type.getElementType().isIndex()
          ? getCodegenOptions(buffer.getParentRegion()->getParentOp())
                .target.xlen
          : 0;
  return toWords({0, getBufferBytes(type, xlen)}).end;
}

RamUse::RamUse(func::FuncOp entry, const Liveness &liveness,
               function_ref<int64_t(Value)> getBytes)
    : during(liveness.getNumSteps() + 1), before(during) {
  if (!getBytes)
    getBytes = getArenaBytes;
  for (auto [buffer, lifetime] : liveness.getBuffers()) {
    if (lifetime.empty())
      continue;
    int64_t bytes = getBytes(buffer);
    during[lifetime.first] += bytes;
    before[lifetime.first + 1] += bytes;
    during[lifetime.last + 1] -= bytes;
    before[lifetime.last + 1] -= bytes;
  }
  for (std::vector<int64_t> *sums : {&during, &before})
    std::partial_sum(sums->begin(), sums->end(), sums->begin());
  entry.walk([&](linalg::LinalgOp op) {
    if (Value operand = liveness.findOverwritable(op))
      during[liveness.getSteps(op).first] -= std::min(
          getBytes(operand), getBytes(getRootBuffer(op.getDpsInits().front())));
  });
}
