//===- Advice.cpp - What to do about an operator that is refused ----------===//

#include "Advice.h"

using namespace llvm;

namespace rvp::tflite {

constexpr const char *kCutThere =
    "end the model before it, and do that step in C";

static std::string explainCustom(StringRef code) {
  if (code == "ethos-u")
    return "the model was compiled by Vela for an Ethos-U accelerator; use the "
           "model that was given to Vela";
  if (code.starts_with("FlexTensorList") || code.starts_with("FlexTensorArray"))
    return "the converter leaves this in a recurrent layer whose batch size is "
           "unknown; build the model with keras.Input(..., batch_size=1), and "
           "convert it again without SELECT_TF_OPS";
  if (is_contained({"FlexConv2D", "FlexDepthwiseConv2dNative", "FlexMatMul",
                    "FlexBiasAdd", "FlexRelu", "FlexMaxPool", "FlexAddV2"},
                   code))
    return "the converter leaves this for a layer that is not float32; set "
           "Keras's dtype policy to 'float32', and build and convert the model "
           "again";
  if (code.starts_with("Flex"))
    return std::string("Flex operators need the TensorFlow runtime; ") +
           kCutThere;
  if (is_contained({"AudioSpectrogram", "Mfcc", "AudioMicrofrontend"}, code))
    return "this audio operator is not supported; build the features from "
           "tf.signal.stft, or from TFLite Micro's Signal operators";
  return std::string("custom operators are not supported; ") + kCutThere;
}

std::string explainUnsupported(const Operator &op) {
  StringRef name = schema::EnumNameOpcode(op.opcode);
  switch (op.opcode) {
  case Opcode::CUSTOM:
    return explainCustom(op.customCode);
  case Opcode::WHERE:
  case Opcode::UNIQUE:
  case Opcode::SEGMENT_SUM:
    return "the shape of its result is dynamic; keep all elements and mask "
           "them, as with tf.where(mask, x, 0)";
  case Opcode::LSTM:
  case Opcode::RNN:
  case Opcode::BIDIRECTIONAL_SEQUENCE_LSTM:
  case Opcode::BIDIRECTIONAL_SEQUENCE_RNN:
  case Opcode::UNIDIRECTIONAL_SEQUENCE_RNN:
    return "this fused recurrent layer is not supported; give the Keras layer "
           "unroll=True, and convert the model again";
  case Opcode::MULTINOMIAL:
  case Opcode::RANDOM_STANDARD_NORMAL:
  case Opcode::RANDOM_UNIFORM:
    return "a compiled model draws no random numbers; export it with "
           "training=False, or make the noise an input";
  case Opcode::FAKE_QUANT:
    return "it only imitates quantisation; convert the model with "
           "optimizations=[tf.lite.Optimize.DEFAULT]";
  default:
    break;
  }
  if (name.empty())
    return "the operator is unknown; the file is damaged, or from a newer "
           "converter";
  if (name.starts_with("HASHTABLE"))
    return "hash tables are not supported; look the keys up before the model, "
           "and give it the indices";
  if (name.starts_with("STABLEHLO_"))
    return "StableHLO operators are not supported; convert the model with "
           "TFLITE_BUILTINS as its only set of operators";
  return std::string("the operator is not supported; ") + kCutThere;
}

} // namespace rvp::tflite
