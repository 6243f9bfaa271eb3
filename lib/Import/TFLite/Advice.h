//===- Advice.h - What to do about an operator that is refused --*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_ADVICE_H
#define RVP_LIB_IMPORT_TFLITE_ADVICE_H

#include "Model.h"

namespace rvp::tflite {

/// Returns why an operator is not imported, and a way round it.
std::string explainUnsupported(const Operator &op);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_ADVICE_H
